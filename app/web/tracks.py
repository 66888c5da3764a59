"""The tracks as one reader sees them: their own problems, progress and next steps."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.courses import homework
from app.web.visible_problems import VisibleProblems
from grader.languages import Language
from grader.problems import Problem
from grader.problems.tracks import Track
from store import history
from store.history import Progress
from store.users import User

ProgressByLanguage = Mapping[Language | None, Mapping[str, Progress]]
"""Under None, in any language."""

_THE_REST = Track(title="More problems", summary="Those that are in no track above.", problems=())


@dataclass(frozen=True)
class Step:
    number: int
    problem: Problem
    progress: Progress
    track: str | None
    language: Language | None

    @property
    def address(self) -> str:
        """Tells the workspace which track leads on, and which language to open."""
        query = f"?track={self.track}" if self.track else ""
        fragment = f"#in-{self.language}" if self.language else ""
        return f"/problems/{self.problem.slug}{query}{fragment}"


@dataclass(frozen=True)
class ShownTrack:
    slug: str | None
    """None for the problems that are in no track."""

    title: str
    summary: str
    language: Language | None
    steps: list[Step]

    @property
    def anchor(self) -> str:
        return f"track-{self.slug}" if self.slug else "more"

    @property
    def solved(self) -> list[Step]:
        return [step for step in self.steps if step.progress == Progress.SOLVED]

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.steps if step.progress != Progress.SOLVED), None)

    def step_of(self, slug: str) -> Step | None:
        return next((step for step in self.steps if step.problem.slug == slug), None)


def progress_by_language(session: Session, reader: User | None) -> ProgressByLanguage:
    if reader is None:
        return {}

    overall = homework.progress(session, reader)
    progress: dict[Language | None, dict[str, Progress]] = {None: overall}
    for language in Language:
        # What an assignment still needs is solved in no language.
        progress[language] = {
            slug: state if overall.get(slug) == Progress.SOLVED else Progress.TRIED
            for slug, state in history.progress(session, reader, language).items()
        }
    return progress


def steps_through(
    problems: list[Problem], progress: ProgressByLanguage, language: Language | None, track: str | None = None
) -> list[Step]:
    taken = [problem for problem in problems if language in (None, *problem.languages)]
    states = progress.get(language, {})
    return [
        Step(number, problem, states.get(problem.slug, Progress.UNTRIED), track, language)
        for number, problem in enumerate(taken, 1)
    ]


def shown_tracks(
    visible: VisibleProblems, progress: ProgressByLanguage, only_in: Language | None = None
) -> list[ShownTrack]:
    """Those with a problem that the reader can open, and then one of all the problems that they leave out."""

    def shown(slug: str | None, track: Track, problems: list[Problem]) -> ShownTrack:
        language = track.language or only_in
        steps = steps_through(problems, progress, language, slug)
        return ShownTrack(slug, track.title, track.summary, language, steps)

    by_slug = {problem.slug: problem for problem in visible.problems}
    tracks = [
        shown(slug, track, [by_slug[each] for each in dict.fromkeys(track.problems) if each in by_slug])
        for slug, track in visible.tracks.items()
        if only_in is None or track.language in (None, only_in)
    ]

    placed = {step.problem.slug for track in tracks for step in track.steps}
    tracks.append(shown(None, _THE_REST, [each for each in visible.problems if each.slug not in placed]))
    return [track for track in tracks if track.steps]


def place_of(problem: Problem, tracks: list[ShownTrack], wanted: str) -> tuple[ShownTrack, Step, Step | None]:
    """Its track, which is `wanted` if that has it, its step there, and the step that follows."""
    places = [(track, step) for track in tracks for step in track.steps]
    own = [index for index, (_, step) in enumerate(places) if step.problem is problem]
    index = next((index for index in own if places[index][0].slug == wanted), own[0])
    return *places[index], next((step for _, step in places[index + 1 :]), None)
