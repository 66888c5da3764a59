from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, inspect, select, text
from sqlalchemy.exc import IntegrityError, OperationalError

from store import heartbeats, history, leaderboard, queue, schema, submissions, users
from store.database import Database
from store.models import Base, Role, SubmissionRow
from tests.store.abilities import abilities
from tests.store.results import CASE, failed, timed


@pytest.fixture
def database(own_database):
    return own_database


def test_the_migrations_and_the_models_agree(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_migrating_again_keeps_the_data(database, commit, ada):
    database.migrate()

    assert commit(users.find, "ada") == ada


def test_an_upgrade_from_the_first_schema_keeps_submissions_and_their_times(tmp_path):
    rows = [
        "users VALUES (1, 'learner-1', 'learner-1', 'learner', NULL, :at)",
        "submissions (number, id, user_id, problem, problem_version, language, mode, seed, created_at,"
        " status, revision, attempts, verdict, result, source) VALUES (1, 'a', 1, 'scan', 'v1', 'triton',"
        " 'submit', '', :at, 'finished', 2, 1, 'accepted', :result, 'pass')",
        "best_times VALUES ('scan', 'v1', 'H200', 1, 1, 14, 0.25, :at)",
    ]
    values = {"at": "2026-01-01 00:00:00", "result": timed(14).model_dump_json()}

    with closing(Database(f"sqlite:///{tmp_path}/old.db")) as database:
        with database.engine.begin() as connection:
            schema.upgrade(connection, "0001")
            for row in rows:
                connection.execute(text(f"INSERT INTO {row}"), values)

        database.migrate()

        with database.transaction() as session:
            (attempt,) = history.recent(session, users.find(session, "learner-1"), 10)
            (board,) = leaderboard.boards(session, "scan", "v1")

    assert (attempt.author, attempt.gpu, attempt.median_us) == ("learner-1", "H200", 14)
    assert len(board.entries) == 1


def test_copying_the_submissions_table_keeps_its_rows_and_those_that_refer_to_them(tmp_path):
    columns = (
        "number, id, user_id, problem, problem_version, language, mode, seed, created_at, status, revision,"
        " attempts, result, source, inputs"
    )
    rows = [
        "users VALUES (1, 'learner-1', 'learner-1', 'learner', NULL, :at)",
        f"submissions ({columns}) VALUES"
        " (7, 'a', 1, 'scan', 'v1', 'triton', 'submit', '01', :at, 'finished', 2, 1, :result, 'first', NULL),"
        " (9, 'b', 1, 'scan', 'v1', 'triton', 'run', '02', :at, 'running', 2, 1, NULL, 'second', '{}')",
        "best_times VALUES ('scan', 'v1', 'H200', 1, 7, 14, 0.25, :at)",
        "progress VALUES (9, 2, :case)",
        "workers VALUES ('worker', '{}', '2999-01-01 00:00:00')",
    ]
    values = {
        "at": "2026-01-01 00:00:00",
        "result": failed("").model_dump_json(),
        "case": CASE.model_dump_json(),
    }
    times = "problem, problem_version, gpu, user_id, submission_number, median_us, spread_us, submitted_at"
    kept = [f"SELECT {columns} FROM submissions", f"SELECT {times} FROM best_times", "SELECT * FROM progress"]

    with closing(Database(f"sqlite:///{tmp_path}/old.db")) as database:
        with database.engine.begin() as connection:
            schema.upgrade(connection, "0002")
            for row in rows:
                connection.execute(text(f"INSERT INTO {row}"), values)
            before = [connection.execute(text(query)).all() for query in kept]

        database.migrate()

        with database.transaction() as session:
            assert [session.execute(text(query)).all() for query in kept] == before
            assert session.execute(text("PRAGMA foreign_key_check")).all() == []
            assert heartbeats.live(session) == ()

            session.execute(text("DELETE FROM submissions WHERE number = 9"))
            assert session.execute(text("SELECT * FROM progress")).all() == []
            with pytest.raises(IntegrityError):
                session.execute(text("DELETE FROM submissions WHERE number = 7"))


def test_an_upgrade_keeps_the_numbers_that_exports_gave_to_equal_titles(tmp_path):
    course = "INSERT INTO courses (id, name, time_zone, created_at) VALUES (:id, 'GPUs', 'UTC', '2026-01-01')"
    assignment = (
        "INSERT INTO assignments (course_id, title, opens_at, due_at, late_percent, speed_percent,"
        " speed_ratio, interpreter_counts) VALUES (:id, :title, '2026-01-01', '2026-02-01', 0, 0, 1, 1)"
    )
    titles = [(1, "Lab"), (2, "Lab"), (1, "Quiz"), (1, "Lab")]

    with closing(Database(f"sqlite:///{tmp_path}/old.db")) as database:
        with database.engine.begin() as connection:
            schema.upgrade(connection, "0023")
            connection.execute(text(course), [{"id": 1}, {"id": 2}])
            connection.execute(text(assignment), [{"id": id_, "title": title} for id_, title in titles])

        database.migrate()

        with database.transaction() as session:
            numbers = session.scalars(text("SELECT title_number FROM assignments ORDER BY id")).all()
    assert numbers == [1, 1, 1, 2]


def test_several_may_migrate_a_new_database_at_once(tmp_path):
    def migrate(_):
        with closing(Database(f"sqlite:///{tmp_path}/new.db")) as database:
            database.migrate()
            return "submissions" in inspect(database.engine).get_table_names()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(migrate, range(4)))


def test_a_failed_migration_changes_nothing(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/new.db")) as database:
        with database.engine.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE progress (in_the_way INTEGER)")

        with pytest.raises(OperationalError):
            database.migrate()

        assert inspect(database.engine).get_table_names() == ["progress"]


@pytest.mark.parametrize("setting", ["cluster"])
def test_a_transaction_that_was_ended_for_idling_is_an_outage(database):
    """The real timeout also closes the socket, and the driver may notice either first."""
    with pytest.raises(OperationalError, match="25P03"), database.transaction() as session:
        session.execute(text("DO $$ BEGIN RAISE SQLSTATE '25P03'; END $$"))


def test_foreign_keys_hold(submit):
    with pytest.raises(IntegrityError):
        submit(users.User(id=404, name="nobody", role=Role.LEARNER))


def test_a_database_from_before_courses_opens_whole(database_url):
    columns = (
        "number, id, user_id, problem, problem_version, language, mode, seed, created_at, status, revision,"
        " attempts, verdict, gpu, median_us, result, source"
    )
    common = "1, 'scan', 'v1', 'triton', 'submit', '01', :at"
    rows = [
        "users VALUES (1, 'learner-1', 'learner-1', 'learner', 'hash', :at)",
        "api_tokens VALUES (1, 'hash', 1, :at, 'laptop')",
        f"submissions ({columns}) VALUES"
        f" (7, '{'a' * 24}', {common}, 'finished', 2, 1, 'accepted', 'H200', 14, :right, 'first'),"
        f" (8, 'b', {common}, 'finished', 2, 1, 'wrong_answer', NULL, NULL, :wrong, 'second'),"
        f" (9, 'c', {common}, 'queued', 0, 0, NULL, NULL, NULL, NULL, 'third')",
        "best_times VALUES ('scan', 'v1', 'H200', 1, 7, 14, 0.25, :at)",
        "progress VALUES (9, 2, :case)",
        "turns VALUES (1, 'submit', :at)",
    ]
    values = {"at": "2026-01-01 00:00:00", "case": CASE.model_dump_json()}
    values |= {"right": timed().model_dump_json(), "wrong": failed("a NUL \0").model_dump_json()}

    with closing(Database(database_url)) as database:
        with database.engine.begin() as connection:
            schema.upgrade(connection, "0004")
            for row in rows:
                connection.execute(text(f"INSERT INTO {row}"), values)

            old = MetaData()
            old.reflect(connection, only=lambda name, _: name not in ("alembic_version", "turns"))
            queries = [
                select(*(column for column in table.c if column.name != "result")).order_by(
                    *table.primary_key
                )
                for table in old.sorted_tables
            ]
            before = [connection.execute(query).all() for query in queries]

        database.migrate()

        with database.transaction() as session:
            assert [session.execute(query).all() for query in queries] == before
            assert submissions.find(session, "a" * 24, users.get(session, 1)).result == timed()
            assert queue.claim(session, "worker", abilities(scan="v1")).source == "third"

            facts = select(SubmissionRow.ranked, SubmissionRow.failing_case, SubmissionRow.cause)
            assert session.execute(facts.order_by(SubmissionRow.number)).all() == [
                (True, None, None),
                (False, "example 1", "ragged_tail"),
                (False, None, None),
            ]


def test_the_last_migration_is_found_without_alembic(database):
    with database.engine.connect() as connection:
        head = ScriptDirectory.from_config(schema.alembic_config(connection)).get_current_head()

        assert schema.found(connection) == schema.expected() == head


def test_a_database_of_a_newer_release_is_left_alone(database, commit):
    commit(lambda session: session.execute(text("UPDATE alembic_version SET version_num = '9999'")))

    with pytest.raises(schema.NewerSchemaError, match="9999"):
        database.migrate()
