"""The front page: the tracks, with search, filters and progress."""

from dataclasses import dataclass
from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request, Response

from app.web.identity import Anyone
from app.web.rendering import render
from app.web.search import relevance, terms_of
from app.web.site import ThisSite
from app.web.tracks import ShownTrack, Step, progress_by_language, shown_tracks, steps_through
from app.web.visible_problems import Visible
from grader.languages import Language
from grader.problems.spec import Spec
from store import history
from store.history import PastSubmission, Progress

_DIFFICULTIES = get_args(Spec.model_fields["difficulty"].annotation)

router = APIRouter()


@dataclass(frozen=True)
class Filters:
    """An empty one lets everything through."""

    search: str = ""
    language: str = ""
    tag: str = ""
    difficulty: str = ""
    state: str = ""

    @property
    def only_in(self) -> Language | None:
        return next((language for language in Language if language == self.language), None)

    @property
    def keep_tracks(self) -> bool:
        """A language narrows each track. Any other filter gives one list, which has each problem once."""
        is_language_known = self.only_in is not None or not self.language
        return is_language_known and not (self.search.strip() or self.tag or self.difficulty or self.state)

    def apply(self, steps: list[Step]) -> list[Step]:
        """The best match first."""
        terms = terms_of(self.search)
        scores = {step.number: relevance(step.problem, terms) if terms else 1 for step in steps}
        found = [step for step in steps if scores[step.number] and self._allow(step)]
        return sorted(found, key=lambda step: -scores[step.number])

    def _allow(self, step: Step) -> bool:
        spec = step.problem.spec
        return (
            self.language in ("", *step.problem.languages)
            and self.tag in ("", *spec.tags)
            and self.difficulty in ("", spec.difficulty)
            and self.state
            in ("", "solved" if step.progress == Progress.SOLVED else "unsolved", step.progress)
        )


@router.get("/")
def catalogue_page(
    request: Request,
    site: ThisSite,
    visible: Visible,
    visitor: Anyone,
    filters: Annotated[Filters, Depends()],
) -> Response:
    with site.database.transaction() as session:
        progress = progress_by_language(session, visitor)
        latest = history.recent(session, visitor, 1) if visitor else []

    steps = steps_through(visible.problems, progress, None)
    tracks = shown_tracks(visible, progress)
    current = _track_of(latest[0], tracks) if latest else None
    unsolved = (step for step in steps if step.progress != Progress.SOLVED)

    is_staff = visitor is not None and visitor.is_staff
    return render(
        request,
        "catalogue/page.html",
        steps=steps,
        tracks=shown_tracks(visible, progress, filters.only_in) if filters.only_in else tracks,
        shown=filters.apply(steps_through(visible.problems, progress, filters.only_in)),
        current_track=current,
        next_step=current.next_step if current else next(unsolved, None),
        filters=filters,
        tags=sorted({tag for step in steps for tag in step.problem.spec.tags}),
        difficulties=_DIFFICULTIES,
        languages=list(Language),
        broken=visible.broken if is_staff else (),
        broken_tracks=visible.broken_tracks if is_staff else (),
    )


def _track_of(latest: PastSubmission, tracks: list[ShownTrack]) -> ShownTrack | None:
    """Of the unfinished tracks that this submission counts for, the one in which its author is furthest."""
    open_tracks = [
        track
        for track in tracks
        if track.next_step and track.step_of(latest.problem) and track.language in (None, latest.language)
    ]
    return max(open_tracks, key=lambda track: len(track.solved) / len(track.steps), default=None)
