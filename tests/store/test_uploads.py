"""The queue of uploads, and the folders that each process makes of them."""

from contextlib import closing
from datetime import timedelta

import pytest

from grader.problems import Catalog
from store import queue, submissions, trust, uploads, users, verifications
from store.backup import back_up
from store.copying import copy_database
from store.database import Database, sqlite_file
from store.models import Role
from store.shelf import Shelf
from store.upload_tables import Report
from tests.store.abilities import abilities
from tests.store.results import timed
from tests.store.uploading import FAULTY, SLUG, add, package, verify

FOLDERS = Catalog()


@pytest.fixture
def owner(commit):
    user = commit(users.add, "instructor-1", Role.INSTRUCTOR, None)
    commit(trust.set_trusted, user.id, True)
    return user


@pytest.fixture
def state(commit, owner):
    def state(upload_id):
        upload = commit(uploads.find, upload_id, owner)
        return "live" if upload.is_live else upload.status

    return state


def test_only_an_upload_that_passes_replaces_the_live_one(commit, owner, state):
    first = commit(add, owner)
    assert state(first) == "queued"
    commit(verify)

    second = commit(add, owner, reference_py="# 2")
    commit(verify, FAULTY)
    assert (state(first), state(second)) == ("live", "failed")

    third = commit(add, owner, reference_py="# 3")
    commit(verify)
    assert (state(first), state(third)) == ("passed", "live")
    assert [bool(commit(uploads.archive, each)) for each in (first, second, third)] == [True, False, True]


def test_the_same_files_make_a_new_upload_only_if_the_last_does_not_stand(commit, owner):
    failed = commit(add, owner)
    assert commit(add, owner) == failed
    commit(verify, FAULTY)

    again = commit(add, owner)
    commit(verify)
    assert commit(add, owner) == again != failed

    commit(add, owner, statement_md="More.")
    assert commit(add, owner) != again


@pytest.mark.parametrize("last_word", ["upload", "withdrawal", "distrust", "demotion"])
def test_a_verification_that_is_overtaken_publishes_nothing(commit, owner, state, last_word):
    slow = commit(add, owner)
    held = commit(verifications.claim, slow)

    if last_word == "upload":
        commit(add, owner, reference_py="# 2")
    elif last_word == "withdrawal":
        commit(uploads.withdraw, commit(uploads.find, slow, owner))
    elif last_word == "distrust":
        commit(trust.set_trusted, owner.id, False)
    else:
        commit(users.set_role, owner, Role.LEARNER)
        commit(users.set_role, owner, Role.INSTRUCTOR)

    commit(verifications.finish, held, Report())
    assert state(slow) == "cancelled"


def test_the_code_of_someone_no_longer_trusted_is_never_run(commit, owner, state):
    upload_id = commit(add, owner)
    commit(trust.set_trusted, owner.id, False)

    assert commit(verifications.claim, upload_id) is None
    assert state(upload_id) == "cancelled"


def test_an_upload_has_one_worker_and_outlasts_two_dead_ones(commit, owner, state, monkeypatch):
    upload_id = commit(add, owner)
    held = commit(verifications.claim, upload_id)
    assert (commit(verifications.waiting), commit(verifications.claim, upload_id)) == ([], None)
    commit(verifications.release, held)

    monkeypatch.setattr(verifications, "LEASE", timedelta(0))
    first, second, third = (commit(verifications.claim, upload_id) for _ in range(3))
    assert [commit(verifications.renew, each, Report()) for each in (first, second, third)] == [0, 0, 1]

    assert commit(verifications.claim, upload_id) is None
    assert state(upload_id) == "failed"


def test_a_replaced_version_is_kept_while_a_submission_waits_for_it(database, commit, owner):
    shelf = Shelf(database, FOLDERS)
    commit(add, owner), commit(verify)
    old = shelf.catalog().get(SLUG)
    version, folder = old.version, old.folder
    del old
    fields = {"language": "triton", "mode": "run", "source": "pass"}
    commit(submissions.add, owner, problem=SLUG, problem_version=version, **fields)
    assert shelf.catalog(with_earlier=True).earlier == ()

    commit(add, owner, reference_py="# 2"), commit(verify)
    catalog = shelf.catalog(with_earlier=True)
    assert catalog.get(SLUG).version != version
    assert catalog.get(SLUG, version).folder == folder
    assert (folder / "reference.py").exists()
    del catalog

    able = abilities().model_copy(update={"earlier_versions": ((SLUG, version),)})
    commit(queue.finish, commit(queue.claim, "worker", able), timed())
    assert shelf.catalog(with_earlier=True).earlier == ()
    assert not folder.exists()


def test_an_upload_keeps_its_name_from_a_folder_that_comes_later(database, commit, owner, tmp_path):
    commit(add, owner), commit(verify)
    folder = package(statement_md="Of the folder.").write(tmp_path / "problems")

    catalog = Shelf(database, Catalog([folder.parent])).catalog()

    assert "Of the folder." not in catalog.get(SLUG).statement
    assert [error.folder for error in catalog.broken] == [folder]


@pytest.mark.parametrize("setting", ["laptop"])
def test_a_backup_and_a_copy_to_postgresql_hold_the_problems(database, commit, owner, postgres, tmp_path):
    commit(add, owner, figure_svg="<svg/>"), commit(verify)
    back_up(sqlite_file(str(database.engine.url)), tmp_path / "backup.db")

    with (
        closing(Database(f"sqlite:///{tmp_path}/backup.db")) as restored,
        closing(Database(postgres.new_database())) as copied,
    ):
        copy_database(restored, copied)
        problem = Shelf(copied, FOLDERS).catalog().get(SLUG)
        with copied.transaction() as session:
            assert add(session, owner, reference_py="# 2") == 2

    assert (problem.folder / "figure.svg").read_text() == "<svg/>"
