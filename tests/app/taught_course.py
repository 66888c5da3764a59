"""A course in mid-term, made through its pages, for tests that need something on every one of them."""

import html
import re
from datetime import timedelta
from types import SimpleNamespace

from store.columns import now
from tests.e2e import add_one
from tests.store.results import failed, timed


def in_days(days):
    """As a form gives it, on the clock of a course in UTC."""
    return f"{now() + timedelta(days):%Y-%m-%dT%H:%M}"


def assignment_fields(**changes):
    return {
        "title": "Week one",
        "opens_at": in_days(-7),
        "due_at": in_days(7),
        "problem": [add_one.SLUG, "vector-add"],
        f"points-{add_one.SLUG}": "10",
        "points-vector-add": "5",
        "late_percent": "20",
        "speed_percent": "0",
        "speed_ratio": "1.25",
    } | changes


def led_to(response):
    assert response.status_code == 303, response.text
    return response.headers["Location"].partition("?")[0]


def followed(client, response):
    led_to(response)
    return client.get(response.headers["Location"])


def text_of(response):
    """What a visitor reads."""
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def upload(teacher, course, roster):
    data = {"csrf_token": teacher.csrf_token()}
    return teacher.post(f"{course}/roster", data=data, files={"file": ("roster.csv", roster)})


def import_roster(teacher, course, roster):
    pieces = re.findall(r'name="piece" value="(.*?)"', upload(teacher, course, roster).text)
    return followed(teacher, teacher.send_form(f"{course}/roster/confirm", piece=pieces))


def links_in(response):
    return re.findall(r"/welcome\?token=[\w-]+", response.text)


def teach(teacher, learner, finish, text):
    """`text` is in every name. The learner has an extension, and a regrade would take their points."""
    course = led_to(teacher.send_form("/courses", name=f"Course {text}", time_zone="UTC"))
    roster = f"Account,Name,Student ID\n{learner.user.name},One {text},{text}\nlearner-2,Two {text},2\n"
    (welcome,) = links_in(import_roster(teacher, course, roster))

    fields = assignment_fields(title=f"Week {text}")
    assignment = led_to(teacher.send_form(f"{course}/new-assignment", **fields))
    led_to(teacher.send_form(f"{assignment}/extensions", learner=learner.user.id, due_at=in_days(9)))

    for result in (failed(text), timed()):
        submission = learner.submit().removeprefix("/api/v1")
        finish(result)

    review, work = assignment + submission, f"{assignment}/learners/{learner.user.id}"
    led_to(teacher.send_form(f"{review}/comments", line=1, text=f"Comment {text}"))
    led_to(teacher.send_form(f"{work}/override", problem="vector-add", points=0, comment=f"Why {text}"))

    regrade = led_to(teacher.send_form(f"{assignment}/regrades", problem=add_one.SLUG))
    for _ in range(2):
        finish(failed(text))

    return SimpleNamespace(
        course=course,
        assignment=assignment,
        regrade=regrade,
        submission=submission,
        review=review,
        roster=roster,
        welcome=welcome,
        join=re.search(r"/join/\w+", teacher.get(course).text)[0],
        learner_pages=["/courses", course, assignment, review, f"/problems/{add_one.SLUG}"],
        teacher_pages=[
            "/courses",
            *(course + part for part in ("", "/gradebook", "/members", "/roster", "/settings", "/copy")),
            *(assignment + part for part in ("", "/edit", "/insights", "/extensions", "/regrades")),
            f"{course}/members/{learner.user.id}",
            f"{assignment}/code",
            work,
            review,
            regrade,
        ],
    )
