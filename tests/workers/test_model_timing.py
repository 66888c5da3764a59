import shutil

from grader.problems import Catalog
from store import model_times, queue
from tests.e2e import add_one
from tests.store.abilities import abilities
from tests.store.results import timed
from workers import model_timing
from workers.model_timing import ModelWatch


def test_an_edited_model_is_timed_again_once_with_no_submission(database, commit, tmp_path):
    edited, behind = (Catalog([shutil.copytree(add_one.PROBLEM_DIR, tmp_path / name)]) for name in "ab")
    watches = [(ModelWatch(database, "H200"), catalog) for catalog in (edited, behind)]
    problem = edited.get(add_one.SLUG)
    setting = model_times.Setting(problem.slug, problem.version, problem.languages[0], "H200")

    def sources_timed(median_us):
        sources = []
        for watch, catalog in watches * 2:
            watch.look(catalog)
            if job := commit(queue.claim, "worker", abilities(**{problem.slug: problem.version})):
                commit(queue.finish, job, timed(median_us))
                sources.append(job.source)
        return sources

    model_timing.request(database, problem, setting)
    assert sources_timed(14) == [add_one.CORRECT]

    problem.model_path(setting.language).write_text(f"{add_one.CORRECT}# Faster\n")

    assert sources_timed(7) == [f"{add_one.CORRECT}# Faster\n"]
    assert commit(model_times.known, [problem.slug]) == {setting: 7}
