"""The problems that one user may know of. Routes reach problems only through this."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException

from app.courses import listing
from app.web.identity import Anyone
from app.web.site import ThisSite
from grader.problems import Catalog, Problem, ProblemError, UnknownProblemError
from grader.problems.tracks import Track, TracksError


@dataclass(frozen=True)
class VisibleProblems:
    problems: list[Problem]
    """In the order of the learning path."""

    _catalog: Catalog
    _hidden: set[str]

    def get(self, slug: str) -> Problem:
        """One that is unlisted is answered like one that does not exist."""
        for problem in self.problems:
            if problem.slug == slug:
                return problem
        raise HTTPException(404, str(UnknownProblemError(slug, self.titles)))

    @property
    def titles(self) -> dict[str, str]:
        return {problem.slug: problem.spec.title for problem in self.problems}

    @property
    def broken(self) -> list[ProblemError]:
        return [error for error in self._catalog.broken if error.folder.name not in self._hidden]

    @property
    def tracks(self) -> dict[str, Track]:
        """They may name hidden problems, so a route shows them only through `app.web.tracks`."""
        return self._catalog.tracks()

    @property
    def broken_tracks(self) -> list[TracksError]:
        return self._catalog.broken_tracks


def _visible_problems(site: ThisSite, user: Anyone) -> VisibleProblems:
    catalog = site.catalog
    problems = catalog.problems()
    with site.database.transaction() as session:
        hidden = listing.hidden_problems(session, user, problems)

    listed = [problem for problem in problems if problem.slug not in hidden]
    return VisibleProblems(listed, catalog, hidden)


Visible = Annotated[VisibleProblems, Depends(_visible_problems)]
