from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect
from sqlalchemy.exc import IntegrityError, OperationalError

from store import users
from store.database import Database
from store.models import Base, Role


def test_the_migrations_and_the_models_agree(database):
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_migrating_again_keeps_the_data(database, commit, ada):
    database.migrate()

    assert commit(users.find, "ada") == ada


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


def test_foreign_keys_hold(submit):
    with pytest.raises(IntegrityError):
        submit(users.User(id=404, name="nobody", role=Role.LEARNER))
