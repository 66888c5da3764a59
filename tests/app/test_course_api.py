from tests.app.test_course_privacy import in_days
from tests.e2e import add_one
from tests.store.results import failed, timed

ROSTER = "Kurs 7\n\nE-Mail;Name\nlearner-1@example.org;Lärner One\n".encode("cp1252")


def test_a_course_runs_from_its_roster_to_its_grades(new_client, stranger, finish):
    instructor = new_client("instructor-1", "instructor")

    def call(method, path, **options):
        response = instructor.request(method, path, **options).raise_for_status()
        return response.json() if response.content else None

    made = call("POST", "/api/v1/courses", json={"name": 'Ü "7"', "time_zone": "Asia/Tokyo"})
    course = f"/api/v1/courses/{made['id']}"
    assert call("POST", f"{course}/roster", content=ROSTER)["invitations"] == []
    (invitation,) = call("POST", f"{course}/roster?confirm=true", content=ROSTER)["invitations"]
    stranger.send_form(invitation["path"], password="a long password")

    tasks = [{"problem": add_one.SLUG, "points": 10}]
    draft = {"title": "=Week", "opens_at": "2020-01-01T09:00", "due_at": in_days(-0.5), "tasks": tasks}
    made = call("POST", f"{course}/assignments", json=draft | {"late_percent": 25})
    assignment = f"{course}/assignments/{made['id']}"
    assert made["opens_at"] == "2020-01-01T00:00:00Z"

    submission = stranger.submit()
    finish(failed(""))
    assert call("GET", f"{assignment}/insights")[0]["causes"][0]["name"] == "ragged_tail"

    started = call("POST", f"{assignment}/regrades", json={"problem": add_one.SLUG})
    regrade = f"{assignment}/regrades/{started['id']}"
    finish(timed())
    assert [change["after"] for change in call("GET", regrade)["grades"]] == [7.5]
    call("POST", f"{regrade}/apply")

    assert stranger.get(submission).json()["verdict"] == "accepted"
    assert stranger.get(f"{submission}/earlier-results").json()[0]["result"]["verdict"] == "wrong_answer"
    assert [line["points"] for line in stranger.get(f"{assignment}/grades").json()["lines"]] == [7.5]

    export = instructor.get(f"{course}/grades.csv")
    assert export.headers["Content-Disposition"] == 'attachment; filename="u-7-grades.csv"'
    assert export.content.decode("utf-8-sig").splitlines() == [
        "Account,Name,Student ID,'=Week: add-one (10),'=Week (10),Total (10)",
        "learner-1@example.org,Lärner One,,7.5,7.5,7.5",
    ]


def test_refusals_say_why(new_client, ada):
    instructor = new_client("instructor-1", "instructor")
    draft = {"name": "GPUs", "time_zone": "UTC"}
    course = f"/api/v1/courses/{instructor.post('/api/v1/courses', json=draft).json()['id']}"

    refused = [
        (ada.post("/api/v1/courses", json=draft), 403, "instructors"),
        (ada.post("/api/v1/memberships", json={"code": "\0"}), 422, "No course has this code"),
        (instructor.put(course, json=draft | {"time_zone": "../etc/passwd"}), 422, "Europe/Berlin"),
        (instructor.put(course, json=draft | {"name": "a\0b"}), 422, "one line"),
        (instructor.post(f"{course}/roster?confirm=true", content="Email\nnot an address"), 422, "ow 2"),
        (instructor.post(f"{course}/instructors", json={"account": "ada"}), 422, "No instructor"),
    ]

    for response, status, words in refused:
        assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text
    assert len(instructor.get(f"{course}/members").json()) == 1


def test_a_course_is_copied_archived_and_deleted(new_client):
    instructor = new_client("instructor-1", "instructor")
    made = instructor.post("/api/v1/courses", json={"name": "I", "time_zone": "America/New_York"}).json()
    course = f"/api/v1/courses/{made['id']}"
    times = {"opens_at": "2027-01-11T09:00", "due_at": "2027-01-18T23:59", "closes_at": "2027-03-15T23:59"}
    draft = {"title": "Week", "tasks": [{"problem": add_one.SLUG, "points": 10}], "max_attempts": 3}
    assignment = instructor.post(f"{course}/assignments", json=draft | times).json()["id"]

    assert instructor.delete(course).status_code == 422
    instructor.post(f"{course}/archive").raise_for_status()
    copy = instructor.post(f"{course}/copy", json={"name": "II", "shift_days": 238}).json()
    wanted = {"shift_days": 245, "title": "Again", "course_id": copy["id"]}
    instructor.post(f"{course}/assignments/{assignment}/copy", json=wanted).raise_for_status()
    instructor.delete(course).raise_for_status()

    first, second = instructor.get(f"/api/v1/courses/{copy['id']}/assignments").json()
    assert [first[name] for name in times] == [
        "2027-09-06T13:00:00Z",
        "2027-09-14T03:59:00Z",
        "2027-11-09T04:59:00Z",
    ]
    assert (first["max_attempts"], second["title"], second["due_at"]) == (3, "Again", "2027-09-21T03:59:00Z")
    assert instructor.get("/api/v1/courses").json() == [copy]
