"""Something to copy, and a way to compare it."""

from sqlalchemy import select

from app.accounts import Accounts
from store import heartbeats, options, queue, submissions
from store.models import Base
from tests.store import results
from tests.store.abilities import abilities

AWKWARD = "µ 🙂 \\N \t'\"\r\n"


def fill(database):
    accounts = Accounts(database)
    ada = accounts.create("ada", "correct horse")
    accounts.new_api_token(ada)
    accounts.sign_in(ada)

    with database.transaction() as session:
        options.set_registration_open(session, False)
        heartbeats.beat(session, "worker", abilities(scan="v1"))

        for result in (results.timed(0.1 + 0.2), results.failed(f"{AWKWARD}\0")):
            submit(session, ada)
            queue.finish(session, queue.claim(session, "worker", abilities(scan="v1")), result)

        submit(session, ada, inputs={"x": [1.0, 1e-320, 2**70, None]})
        queue.record_case(session, queue.claim(session, "worker", abilities(scan="v1")), results.CASE)
        submit(session, ada)


def submit(session, author, **more):
    fields = {"problem": "scan", "problem_version": "v1", "language": "triton", "mode": "submit"}
    return submissions.add(session, author, source=AWKWARD, **fields, **more)


def rows(database):
    with database.engine.connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
        }
