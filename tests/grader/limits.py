import dataclasses


def with_limits(problem, **changes):
    limits = problem.spec.limits.model_copy(update=changes)
    return dataclasses.replace(problem, spec=problem.spec.model_copy(update={"limits": limits}))
