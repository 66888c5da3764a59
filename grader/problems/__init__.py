"""Problem folders, read without running their Python."""

from grader.problems.catalog import BUILT_IN_PROBLEMS, Catalog, UnknownProblemError
from grader.problems.folder import Problem, ProblemError, load_problem

__all__ = ["BUILT_IN_PROBLEMS", "Catalog", "Problem", "ProblemError", "UnknownProblemError", "load_problem"]
