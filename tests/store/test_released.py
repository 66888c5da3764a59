"""A database that the last release wrote opens whole. released/write.py made the files that are read here."""

import html
import json
import threading
from contextlib import closing, contextmanager
from functools import cache

import httpx
import pytest
from sqlalchemy import MetaData, select, text

from app.accounts import Accounts
from app.web.application import create_app
from app.web.server import WebServer, address, listen
from grader.problems import Catalog
from store import options, queue
from store.copying import copy_database
from store.database import Database, sqlite_file
from tests.store.abilities import abilities
from tests.store.released.dumps import RELEASED, restore
from tests.store.results import timed
from workers.broker import FOLDER_URL, Broker

SECRETS = json.loads((RELEASED / "secrets.json").read_text())
ANSWERS = json.loads((RELEASED / "answers.json").read_text())
PROBLEM = Catalog([RELEASED / "problems"]).get("add-one")

# The copies of a discarded regrade, and the tables that only say what happened in the last minutes.
DISCARDED = (9, 10)
PASSING = {"alembic_version", "turns", "workers"}


@pytest.fixture(params=["sqlite", "postgresql", "sqlite copied to postgresql"])
def upgraded(request, tmp_path):
    def new_url(kind):
        return (
            f"sqlite:///{tmp_path}/old.db"
            if kind == "sqlite"
            else request.getfixturevalue("postgres").new_database()
        )

    kind, _, target_kind = request.param.partition(" copied to ")
    with restore(new_url(kind)) as database:
        database.migrate()
        if not target_kind:
            yield database
            return

        with closing(Database(new_url(target_kind))) as target:
            copy_database(database, target)
            yield target


@cache
def catalog():
    return Catalog([RELEASED / "problems"])


@contextmanager
def client_of(database, folder):
    with closing(Broker(FOLDER_URL, folder / "broker")) as broker, listen("127.0.0.1", 0) as listener:
        server = WebServer(create_app(database, broker, catalog()))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=address(listener), timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def as_user(name):
    return {"Authorization": f"Bearer {SECRETS['tokens'][name]}"}


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: without_new_fields(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


def test_every_row_is_kept(database_url):
    """Results are stored in another form now, so they are compared as the API gives them."""
    with restore(database_url) as database:
        old = MetaData()
        old.reflect(database.engine, only=lambda name, _: name not in PASSING)

        def rows():
            with database.engine.connect() as connection:
                return {
                    name: connection.execute(
                        select(*(each for each in table.c if each.name != "result")).order_by(
                            *table.primary_key
                        )
                    ).all()
                    for name, table in old.tables.items()
                }

        before = rows()
        database.migrate()

        assert all(before.values())
        before["submissions"] = [row for row in before["submissions"] if row.number not in DISCARDED]
        assert rows() == before

        if sqlite_file(database_url):
            with database.transaction() as session:
                assert session.execute(text("PRAGMA foreign_key_check")).all() == []


def test_the_api_answers_as_it_did(upgraded, tmp_path):
    with client_of(upgraded, tmp_path) as client:
        for name, path, then in ANSWERS:
            now = client.get(f"/api/v1{path}", headers=as_user(name)).raise_for_status().json()

            assert without_new_fields(now, then) == then, path


def test_stored_results_score_1_or_0(upgraded, tmp_path):
    scores = set()
    with client_of(upgraded, tmp_path) as client:
        for headers in map(as_user, SECRETS["tokens"]):
            for listed in client.get("/api/v1/submissions", headers=headers).json()["submissions"]:
                whole = client.get(f"/api/v1/submissions/{listed['id']}", headers=headers).json()

                assert (whole["score"], whole["groups"]) == (listed["score"], [])
                scores.add((whole["verdict"] and whole["verdict"] == "accepted", whole["score"]))

    assert scores == {(True, 1), (False, 0), (None, None)}


def test_every_stored_result_has_its_page(upgraded, tmp_path):
    results = [(name, then) for name, _, then in ANSWERS if isinstance(then, dict) and then.get("device")]
    assert {then["device"]["kind"] for _, then in results} == {"gpu", "interpreter"}

    accounts = Accounts(upgraded)
    with client_of(upgraded, tmp_path) as client:
        for name, then in results:
            client.cookies["kernelgrade"] = accounts.sign_in(accounts.find(name))
            page = client.get(f"/submissions/{then['id']}").raise_for_status()

            assert then["device"]["name"] in html.unescape(page.text)


def test_passwords_sign_ins_and_links_work_and_unfinished_work_goes_on(upgraded, tmp_path):
    accounts = Accounts(upgraded)
    assert accounts.check_password("zoë", SECRETS["password"]).name == "zoë"
    assert accounts.signed_in_user(SECRETS["sign_in"]).name == "ada"
    assert accounts.create("latecomer", None).id == 7

    with upgraded.transaction() as session:
        assert not options.is_registration_open(session)

        session.execute(text("UPDATE submissions SET lease_expires_at = created_at WHERE status = 'running'"))
        assert len(queue.expire_leases(session)) == 1
        for _ in range(2):
            job = queue.claim(session, "worker", abilities(**{PROBLEM.slug: PROBLEM.version}))
            assert job.source == "# µ by loner\n"
            assert queue.finish(session, job, timed())

    with client_of(upgraded, tmp_path) as client:
        assert "newcomer" in client.get(SECRETS["invitation"]).raise_for_status().text

        week = "/api/v1/courses/1/assignments/1"
        client.post(f"{week}/regrades/2/apply", headers=as_user("grace")).raise_for_status()
        lines = client.get(f"{week}/grades", headers=as_user("grace")).json()["lines"]
        regraded = client.get(f"/api/v1{ANSWERS[0][1]}", headers=as_user("ada")).json()

    assert [line["points"] for line in lines] == [9.12, 0, 0]
    assert regraded["timing"] == timed(16, kernel="pending", clock="events").timing.model_dump(mode="json")
