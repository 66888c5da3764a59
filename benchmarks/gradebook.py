"""Measure the gradebooks of a large course, on SQLite.

Run it as `python -m benchmarks.gradebook`. The course has 9 assignments of 3 problems, and each
learner has one wrong and one accepted Submit to each problem.
"""

import argparse
import resource
import statistics
import tempfile
import threading
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import httpx
from sqlalchemy import text

from app.accounts import Accounts
from app.courses import assignments, courses
from app.courses.assignments import AssignmentDraft, Task
from app.courses.courses import CourseDraft
from app.web.application import create_app
from app.web.server import WebServer, address, listen
from grader.problems import Catalog
from store.columns import now
from store.database import Database
from store.models import Role
from workers.broker import FOLDER_URL, Broker

VIEWS = {
    "an assignment, by name": "/courses/1/assignments/1",
    "the course, by name": "/courses/1/gradebook",
    "an assignment, by total": "/courses/1/assignments/1?order=highest",
    "the course, by total": "/courses/1/gradebook?order=highest",
    "the course's CSV": "/api/v1/courses/1/grades.csv",
}

_LEARNERS = """
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :learners)
INSERT INTO users (name, folded_name, role, created_at)
SELECT 'learner-' || n, 'learner-' || n, 'learner', datetime('now', '-9 days') FROM numbers
"""
_MEMBERS = """
INSERT INTO members (course_id, user_id, role, full_name, student_id, joined_at)
SELECT 1, id, role, 'Learner ' || id, id, created_at FROM users WHERE role = 'learner'
"""
_SUBMISSIONS = """
INSERT INTO submissions (
    id, user_id, problem, problem_version, language, mode, seed, created_at, status, revision, attempts,
    verdict, source
)
SELECT lower(hex(randomblob(12))), user_id, problem, 'v1', 'triton', 'submit', '0', datetime('now', '-1 day'),
    'finished', 2, 1, verdict, hex(zeroblob(500))
FROM tasks CROSS JOIN (SELECT 'wrong_answer' AS verdict UNION ALL SELECT 'accepted') CROSS JOIN members
WHERE role = 'learner'
"""


def populate(database: Database, learners: int) -> dict[str, str]:
    """Returns the headers that identify the instructor, to the pages and to the API."""
    accounts = Accounts(database)
    instructor = accounts.create("instructor", None, Role.INSTRUCTOR)
    slugs = [problem.slug for problem in Catalog().problems()][:27]

    with database.transaction() as session:
        course = courses.create(session, instructor, CourseDraft(name="GPUs", time_zone="UTC"))
        for start in range(0, len(slugs), 3):
            draft = AssignmentDraft(
                title=f"Week {start // 3 + 1}",
                opens_at=now() - timedelta(days=7),
                due_at=now(),
                tasks=tuple(Task(problem=slug, points=10) for slug in slugs[start : start + 3]),
                interpreter_counts=True,
            )
            assignments.save(session, course, draft, slugs)

        session.flush()
        for statement in (_LEARNERS, _MEMBERS, _SUBMISSIONS):
            session.execute(text(statement), {"learners": learners})
    return {
        "Cookie": f"kernelgrade={accounts.sign_in(instructor)}",
        "Authorization": f"Bearer {accounts.new_api_token(instructor)}",
    }


def measure(client: httpx.Client, rounds: int) -> None:
    """The server is in this process, so its processor time and peak memory are the server's."""
    client.get("/courses/1").raise_for_status()
    print(f"{'view':26}{'seconds':>10}{'CPU seconds':>14}{'peak MB so far':>17}")

    for name, path in VIEWS.items():
        waited, worked = [], []
        for _ in range(rounds):
            started, used = time.perf_counter(), time.process_time()
            client.get(path).raise_for_status()
            waited.append(time.perf_counter() - started)
            worked.append(time.process_time() - used)

        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name:26}{statistics.median(waited):10.2f}{statistics.median(worked):14.2f}{peak_mb:17.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(f"sqlite:///{folder}/course.db")) as database,
        closing(Broker(FOLDER_URL, Path(folder) / "broker")) as broker,
        listen("127.0.0.1", 0) as listener,
    ):
        database.migrate()
        headers = populate(database, options.learners)

        server = WebServer(create_app(database, broker, Catalog()))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(
                base_url=address(listener), headers=headers, timeout=600, trust_env=False
            ) as client:
                measure(client, options.rounds)
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    main()
