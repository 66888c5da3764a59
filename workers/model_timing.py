"""Having model solutions timed, as they are in this worker's folders. Credit for speed needs them."""

from contextlib import suppress

from grader.problems import Catalog, Problem
from grader.source import SourceError, clean_source, decode_text
from store import model_times
from store.database import Database
from store.model_times import Setting


def request(database: Database, problem: Problem, setting: Setting) -> None:
    if source := _model_source(problem, setting):
        with database.transaction() as session:
            model_times.request(session, setting, source)


class ModelWatch:
    """Notices an edited model. That is no new version of its problem, and no submission need follow it."""

    def __init__(self, database: Database, device_name: str) -> None:
        self._database = database
        self._device_name = device_name
        self._seen: dict[Setting, str] = {}

    def look(self, catalog: Catalog) -> None:
        """Only a change here is acted on, so two workers whose folders differ do not take turns for ever."""
        with self._database.transaction() as session:
            settings = model_times.requested_on(session, self._device_name)

        problems = {(problem.slug, problem.version): problem for problem in catalog.problems()}
        for setting in settings:
            problem = problems.get((setting.problem, setting.problem_version))
            source = _model_source(problem, setting) if problem else None
            if source and source != self._seen.get(setting):
                with self._database.transaction() as session:
                    model_times.request(session, setting, source)
                self._seen[setting] = source


def _model_source(problem: Problem, setting: Setting) -> str | None:
    with suppress(OSError, SourceError):
        return clean_source(decode_text(problem.model_path(setting.language).read_bytes()))
    return None
