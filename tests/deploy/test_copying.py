import time
from contextlib import closing

import pytest
from sqlalchemy import event, inspect, text
from sqlalchemy.exc import DBAPIError

from app.accounts import Accounts
from app.courses import courses
from store import copying, users
from store.copying import TargetNotEmptyError, copy_database
from store.database import Database
from tests.deploy import contents
from tests.e2e.server import Installation

pytestmark = pytest.mark.sweep


@pytest.fixture
def target_url(postgres):
    yield (url := postgres.new_database())
    postgres.drop_database(url)


@pytest.fixture
def target(target_url):
    with closing(Database(target_url)) as database:
        yield database


@pytest.fixture
def database(own_database):
    return own_database


def test_every_value_arrives_and_new_rows_follow(database, target, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH_ROWS", 3)
    contents.fill(database)

    counts = copy_database(database, target)

    original = contents.rows(database)
    assert contents.rows(target) == original
    assert counts == {name: len(rows) for name, rows in original.items()}

    accounts = Accounts(target)
    accounts.new_api_token(accounts.check_password("ada", "correct horse"))
    grace = accounts.create("grace", None)
    with target.transaction() as session:
        contents.submit(session, grace)
    assert contents.rows(target)["submissions"][-1].number == 5


def test_the_id_of_a_deleted_course_does_not_return(database, commit, target):
    teacher = commit(users.add, "grace", "instructor", None)
    draft = courses.CourseDraft(name="GPUs", time_zone="UTC")
    deleted = commit(courses.create, teacher, draft)
    commit(lambda session: session.execute(text("DELETE FROM courses")))

    copy_database(database, target)

    with target.transaction() as session:
        assert courses.create(session, teacher, draft).id == deleted.id + 1


def test_documents_are_not_rewritten_by_todays_models(laptop, target):
    old = '{"verdict":  "accepted", "retired": 1.10}'
    with laptop.transaction() as session:
        session.execute(text("UPDATE submissions SET result = :old, inputs = 'null'"), {"old": old})

    copy_database(laptop, target)

    with target.transaction() as session:
        stored = session.execute(text("SELECT result::text, inputs::text FROM submissions"))
        assert set(stored) == {(old, "null")}


def test_a_slow_source_that_changes_meanwhile_is_copied_as_it_was(laptop, target, target_url):
    original = contents.rows(laptop)

    @event.listens_for(laptop.engine, "before_cursor_execute")
    def interfere(_connection, _cursor, statement, *_):
        if statement.endswith("ORDER BY submissions.number"):
            with laptop.transaction() as session:
                contents.submit(session, users.add(session, "late", "learner", None))
            time.sleep(1.5)

    with closing(Database(f"{target_url}?options=-c idle_in_transaction_session_timeout=1s")) as impatient:
        copy_database(laptop, impatient)

    assert users_in(laptop) == 2
    assert contents.rows(target) == original


def users_in(database):
    with database.transaction() as session:
        return session.scalar(text("SELECT count(*) FROM users"))


def test_a_failure_leaves_nothing_behind(laptop, target):
    with laptop.transaction() as session:
        session.execute(text("UPDATE submissions SET result = 'cut {' WHERE number = 4"))

    with pytest.raises(DBAPIError):
        copy_database(laptop, target)

    assert inspect(target.engine).get_table_names() == []


def test_another_programs_database_is_refused(laptop, target):
    with target.transaction() as session:
        session.execute(text("CREATE TABLE grades AS SELECT 1 AS mark"))

    with pytest.raises(TargetNotEmptyError, match="grades"):
        copy_database(laptop, target)


def test_the_command_fills_a_migrated_target_only_once(laptop, target, target_url, tmp_path):
    target.migrate()
    url = target_url.replace("postgresql://", "postgres://").replace("@", ":hunter2@")

    first, second = (Installation(tmp_path).run("database", "copy", url) for _ in range(2))

    assert first.returncode == 0, first.stderr
    assert second.returncode == 2 and "is not empty" in second.stderr
    assert "hunter2" not in first.stdout + second.stderr
    assert contents.rows(target) == contents.rows(laptop)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [("sqlite:///other.db", "must be a PostgreSQL"), ("postgresql://127.0.0.1:1/none", "no database at")],
)
def test_the_command_refuses_a_wrong_target_or_a_missing_source(tmp_path, url, complaint):
    finished = Installation(tmp_path).run("database", "copy", url)

    assert finished.returncode == 2 and complaint in finished.stderr
    assert list(tmp_path.iterdir()) == []
