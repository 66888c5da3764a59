"""Fill a PostgreSQL database with learners and their finished submissions, faster than a worker could."""

from sqlalchemy import text

from app.accounts import Accounts
from grader.problems import Catalog
from store.database import Database, lift_time_limits
from tests.e2e import add_one
from tests.store.results import failed, timed

# Half are Runs, and a third of the Submits are accepted. Users and problems are drawn at random.
_SUBMISSIONS = """
INSERT INTO submissions (
    id, user_id, problem, problem_version, language, mode, seed, created_at, finished_at, status, revision,
    attempts, verdict, gpu, clock, median_us, result, source
)
SELECT left(md5(random()::text), 24), author,
    (CAST(:slugs AS text[]))[problem], (CAST(:versions AS text[]))[problem], 'triton',
    CASE WHEN kind < 3 THEN 'run' ELSE 'submit' END, '0', moment, moment, 'finished', 2, 1,
    CASE WHEN kind = 5 THEN 'accepted' ELSE 'wrong_answer' END,
    CASE WHEN kind = 5 THEN 'H200' END, CASE WHEN kind = 5 THEN 'profiler' END,
    CASE WHEN kind = 5 THEN 10 + 90 * random() END,
    CAST(CASE WHEN kind = 5 THEN :accepted ELSE :wrong END AS json), :source
FROM (
    SELECT n % 6 AS kind, now() - interval '1 day' AS moment,
        1 + floor(random() * (SELECT count(*) FROM users))::int AS author,
        1 + floor(random() * :problems)::int AS problem
    FROM generate_series(1, :count) AS n
) AS drawn
"""
_BEST_TIMES = """
INSERT INTO best_times (
    problem, problem_version, gpu, clock, language, user_id,
    submission_number, median_us, spread_us, submitted_at
)
SELECT DISTINCT ON (problem, user_id)
    problem, problem_version, gpu, clock, language, user_id, number, median_us, 0.01, created_at
FROM submissions WHERE gpu IS NOT NULL ORDER BY problem, user_id, median_us
"""


def add_learners(database: Database, count: int) -> list[dict[str, str]]:
    """Returns for each the headers that identify them, to the pages and to the API."""
    accounts = Accounts(database)
    users = [accounts.create(f"learner-{number}", None) for number in range(count)]
    return [
        {
            "Cookie": f"kernelgrade={accounts.sign_in(user)}",
            "Authorization": f"Bearer {accounts.new_api_token(user)}",
        }
        for user in users
    ]


def add_submissions(database: Database, count: int) -> None:
    problems = Catalog().problems()
    values = {
        "count": count,
        "problems": len(problems),
        "slugs": [problem.slug for problem in problems],
        "versions": [problem.version for problem in problems],
        "accepted": timed().model_dump_json(
            exclude={"timing": {"kernels": {"__all__": {"triton_ir", "ptx"}}}}
        ),
        "wrong": failed("").model_dump_json(),
        "source": add_one.CORRECT,
    }
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        lift_time_limits(connection)
        connection.execute(text(_SUBMISSIONS), values)
        for step in ("DELETE FROM best_times", _BEST_TIMES, "VACUUM ANALYZE", "CHECKPOINT"):
            connection.execute(text(step))
