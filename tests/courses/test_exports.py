"""The files for learning management systems, and the archive of sources."""

import csv

import pytest

from app.courses import exports, sources
from app.courses.exports import Format
from app.courses.overrides import OverrideDraft
from app.courses.roster_file import read_roster
from tests.store.results import failed, timed

BOTH = [{"problem": "scan", "points": 10}, {"problem": "sort", "points": 30}]


def exported(room, listed, layout):
    return room.commit(exports.grades, room.course, listed, layout).decode("utf-8-sig").splitlines()


@pytest.fixture
def term(room):
    """One learner is excused from a problem, one from all, and one waits for a verdict."""
    three, four = room.enrol("learner-3"), room.enrol("Learner-4")
    room.list_on_roster(room.one, "A Léarner", "001")
    week = room.assign(tasks=BOTH)
    room.mark(week, room.one, "override", ["scan"], OverrideDraft(points=7.5))
    room.mark(week, room.one, "override", ["sort"], OverrideDraft(excused=True))
    room.mark(week, room.two, "override", week.problems, OverrideDraft(excused=True))
    room.submit(four, timed())
    room.submit(three, None)
    return [week, room.assign(title="Secret", opens_at="2199-01-01T00:00", due_at="2199-02-01T00:00")]


EXPECTED = {
    Format.CANVAS: [
        "Student,ID,SIS User ID,SIS Login ID,Section,Week 1",
        "Points Possible,,,,,40",
        "A Léarner,,001,learner-1,,30",
        "learner-2,,,learner-2,,EX",
        "learner-3,,,learner-3,,",
        "Learner-4,,,Learner-4,,10",
    ],
    Format.MOODLE: [
        "Username,Name,Week 1",
        "learner-1,A Léarner,30",
        "learner-2,,-",
        "learner-3,,-",
        "learner-4,,10",
    ],
    Format.BRIGHTSPACE: [
        "OrgDefinedId,Username,Week 1 Points Grade <Numeric MaxPoints:40>,End-of-Line Indicator",
        "#001,#learner-1,30,#",
        ",#learner-2,,#",
        ",#learner-3,,#",
        ",#Learner-4,10,#",
    ],
    Format.BLACKBOARD: [
        '"Last Name","First Name","Username","Student ID","Week 1 [Total Pts: 40 Score]"',
        '"Léarner","A","learner-1","001","30"',
        '"","","learner-2","",""',
        '"","","learner-3","",""',
        '"","","Learner-4","","10"',
    ],
}


@pytest.mark.parametrize("layout", EXPECTED)
def test_each_system_gets_its_own_layout_which_reads_back_as_a_roster(room, term, layout):
    lines = exported(room, term, layout)

    assert lines == EXPECTED[layout]
    people = read_roster("\n".join(lines).encode()).people
    assert [each.account.lower() for each in people] == [f"learner-{number}" for number in range(1, 5)]


def test_the_full_export_says_what_an_excused_learner_is_graded_out_of(room, term):
    assert exported(room, term[:1], Format.FULL) == [
        "Account,Name,Student ID,Week 1: scan (10),Week 1: sort (30),Week 1 (40),Total (40),Out of,Pending",
        "learner-1,A Léarner,001,7.5,EX,7.5,7.5,10,",
        "learner-2,,,EX,EX,EX,EX,0,",
        "learner-3,,,,0,,,,Week 1: scan (grading)",
        "Learner-4,,,10,0,10,10,,",
    ]


def test_no_title_misleads_an_importer(room):
    titles = ["Lab (2)", "Lab [2]", "Final Score", "Section", "=1+1", "A|7 <b>"]
    listed = [room.assign(title=title) for title in titles]

    def headings(layout):
        return next(csv.reader(exported(room, listed, layout)))

    assert headings(Format.CANVAS)[5:10] == ["Lab [2]", "Lab [2] #2", "Final score", "Section #2", "'=1+1"]
    assert headings(Format.BLACKBOARD)[-1] == "A/7 <b> [Total Pts: 10 Score]"
    assert headings(Format.BRIGHTSPACE)[-2] == "A|7 (b) Points Grade <Numeric MaxPoints:10>"


@pytest.mark.parametrize("layout", Format)
def test_an_assignments_own_export_has_the_title_that_it_has_in_the_courses(room, layout):
    older, newer = room.assign(title="Lab"), room.assign(title="Lab")

    assert ["Lab #2" in exported(room, [each], layout)[0] for each in (older, newer)] == [False, True]


def test_moodle_is_offered_only_the_columns_that_every_learner_has(room):
    room.remove(room.one)
    room.remove(room.two)
    room.list_on_roster(room.enrol("one@example.edu"), "One", "001")

    assert exported(room, [room.assign()], Format.MOODLE) == [
        "Username,Email address,ID number,Name,Week 1",
        "one@example.edu,one@example.edu,001,One,0",
    ]


def test_the_archive_has_the_sources_that_count(room, database):
    week = room.assign(tasks=BOTH)
    voided, counted = room.submit(room.one, timed()), room.submit(room.one, timed(), at="2026-03-06T12:00Z")
    room.submit(room.one, failed("a"))
    room.mark(week, room.one, "set_void", voided, True)
    room.submit(room.two, timed(), at="2026-02-01T12:00Z")
    *_, latest = (room.submit(room.two, failed("a"), problem="sort") for _ in range(2))

    def unpacked(unsolved):
        files = sources.files(database, room.course, week, unsolved)
        return {name: content.decode("utf-8-sig") for name, content in files}

    assert unpacked(False).keys() == {"scan/learner-1.py", "index.csv"}
    files = unpacked(True)
    assert files.pop("index.csv").splitlines()[1:] == [
        f"scan/learner-1.py,learner-1,,,{counted},2026-03-06T13:00:00+01:00,accepted,yes",
        f"sort/learner-2.py,learner-2,,,{latest},2026-03-05T13:00:00+01:00,wrong_answer,no",
    ]
    assert files == {"scan/learner-1.py": "by learner-1", "sort/learner-2.py": "by learner-2"}
