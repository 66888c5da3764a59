"""A problem's workspace, the tabs that it loads when they are opened, and its figure."""

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import FileResponse
from sqlalchemy.orm import Session

from app import wording
from app.courses import homework, listing
from app.courses.listing import ModelAccess
from app.web import problem_files
from app.web.comparison import compare
from app.web.constraints import examples_of
from app.web.identity import Anyone
from app.web.rendering import render, render_fragment
from app.web.site import Site, ThisSite
from app.web.tracks import place_of, shown_tracks
from app.web.visible_problems import Visible
from grader.languages import Language
from grader.problems import Problem
from grader.results import Mode
from store import drafts, history, leaderboard
from store.drafts import Draft, Subject
from store.history import Progress
from store.users import User

_LISTED = 50
_SIMILAR = 4
# A picture that is opened by itself may use its own styles, and nothing else.
_FIGURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"

router = APIRouter()


@router.get("/problems/{slug}")
def problem_page(
    request: Request, site: ThisSite, visible: Visible, visitor: Anyone, slug: str, track: str = ""
) -> Response:
    problem = visible.get(slug)
    with site.database.transaction() as session:
        progress = homework.progress(session, visitor) if visitor else {}
        unfinished = history.last_unfinished(session, visitor, slug) if visitor else None
        last_sent = history.last_sent(session, visitor, slug) if visitor and not unfinished else None
        assigned = homework.of_problem(session, visitor, slug) if visitor else []
        own_drafts = _drafts(session, visitor, problem) if visitor else {}
        is_unlisted = visitor is not None and listing.is_unlisted(session, visitor, problem)

    last = site.submission(last_sent, visitor) if last_sent and visitor else None
    own_track, step, following = place_of(problem, shown_tracks(visible, {}), track)
    return render(
        request,
        "problem/page.html",
        problem=problem,
        obstacles={language: _obstacle(site, problem, language) for language in problem.languages},
        gpu_models={language: site.gpu_models(language) for language in problem.languages},
        examples=examples_of(problem),
        figure=problem_files.figure(problem),
        progress=progress,
        unfinished=unfinished,
        submission=last if last and last.status.is_final else None,
        last_source=site.source(last) if last else None,
        homework=assigned,
        drafts=own_drafts,
        last_written_in=_last_written_in(own_drafts),
        is_unlisted=is_unlisted,
        similar=_similar(problem, visible.problems),
        track=own_track,
        step=step,
        following=following,
    )


@router.get("/problems/{slug}/tabs/submissions")
def submissions_tab(
    site: ThisSite, visible: Visible, visitor: Anyone, slug: str, runs: bool = False
) -> Response:
    problem = visible.get(slug)
    with site.database.transaction() as session:
        modes = [Mode.RUN] if runs else [Mode.SUBMIT, Mode.PROFILE]
        attempts = history.recent(session, visitor, _LISTED, problem=slug, modes=modes) if visitor else []
    return render_fragment(
        "problem/submissions.html", problem=problem, user=visitor, attempts=attempts, runs=runs
    )


@router.get("/problems/{slug}/tabs/performance")
def performance_tab(site: ThisSite, visible: Visible, visitor: Anyone, slug: str) -> Response:
    problem = visible.get(slug)
    with site.database.transaction() as session:
        accepted = history.last_accepted(session, visitor, problem.slug) if visitor else None

    submission = site.submission(accepted, visitor) if accepted and visitor else None
    return render_fragment(
        "performance/panel.html",
        submission=submission,
        comparison=compare(site, submission) if submission else None,
        devices=site.devices(),
    )


@router.get("/problems/{slug}/tabs/leaderboard")
def leaderboard_tab(
    site: ThisSite, visible: Visible, visitor: Anyone, slug: str, language: Language | None = None
) -> Response:
    problem, name = visible.get(slug), visitor.name if visitor else None
    with site.database.transaction() as session:
        boards = leaderboard.boards(
            session, problem.slug, problem.version, _LISTED, also=name, language=language
        )
    return render_fragment("problem/leaderboard.html", problem=problem, boards=boards, language=language)


@router.get("/problems/{slug}/tabs/solution")
def solution_tab(site: ThisSite, visible: Visible, visitor: Anyone, slug: str) -> Response:
    problem = visible.get(slug)
    solutions, editorial = problem_files.shown_solutions(problem), problem_files.editorial(problem)
    with site.database.transaction() as session:
        access = listing.model_access(session, visitor, problem)
        is_solved = visitor is not None and history.progress(session, visitor).get(slug) == Progress.SOLVED

    is_shown = access is ModelAccess.OPEN or (access is ModelAccess.ONCE_SOLVED and is_solved)
    return render_fragment(
        "problem/solution.html",
        is_closed=access is ModelAccess.CLOSED,
        is_offered=bool(solutions or editorial),
        solutions=solutions if is_shown else {},
        editorial=editorial if is_shown else "",
    )


@router.get("/problems/{slug}/{name}")
def figure_file(visible: Visible, slug: str, name: str) -> Response:
    path = problem_files.figure_file(visible.get(slug), name)
    if path is None:
        raise HTTPException(404, "This problem has no such file.")

    headers = {"Content-Security-Policy": _FIGURE_POLICY}
    return FileResponse(path, media_type=problem_files.FIGURE_TYPES[name], headers=headers)


def _obstacle(site: Site, problem: Problem, language: Language) -> str | None:
    """Why a submission in this language would be refused now, if it would."""
    if language not in site.open_languages():
        return wording.no_worker_for(language)
    return site.unmet_need(problem.slug, language)


def _drafts(session: Session, author: User, problem: Problem) -> dict[Language, Draft]:
    return {
        language: drafts.get(session, Subject(author, problem.slug, language, starter))
        for language, starter in problem.starters.items()
    }


def _last_written_in(own_drafts: dict[Language, Draft]) -> Language | None:
    times = {language: draft.saved_at for language, draft in own_drafts.items() if draft.saved_at}
    return max(times, key=times.__getitem__, default=None)


def _similar(problem: Problem, learning_path: list[Problem]) -> list[Problem]:
    """Those that it names as related, then those that share the most tags with it."""

    def closeness(other: Problem) -> tuple[bool, int]:
        return other.slug in problem.spec.related, len(set(other.spec.tags) & set(problem.spec.tags))

    close = [other for other in learning_path if other is not problem and any(closeness(other))]
    return sorted(close, key=closeness, reverse=True)[: max(_SIMILAR, len(problem.spec.related))]
