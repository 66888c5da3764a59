import codecs
import csv
import io
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.accounts import is_name
from app.courses import spreadsheets
from app.courses.errors import CourseError
from app.courses.roster_file import MAX_FAULTS, MAX_PEOPLE, MAX_ROSTER_BYTES, Person, RosterError, read_roster

ONE = ("one@example.edu", "Learner One", "00123")
TWO = ("two@example.edu", "Léarner Two, Jr.", "00456")
HEADER = "Email,Name,Student ID\n"
ROW = "one@example.edu,Learner One,00123\n"


def read(file):
    return read_roster(file.encode() if isinstance(file, str) else file)


def people(file):
    return [(each.account, each.full_name, each.student_id) for each in read(file).people]


def faults(file):
    with pytest.raises(RosterError) as raised:
        read(file)
    return raised.value.faults


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (b"", "utf-16-le"),
        (b"", "utf-16-be"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_every_way_of_saving_reads_the_same(mark, encoding, delimiter, line_end):
    text = io.StringIO()
    text.write(f"Kernels, autumn; group\tA{line_end}{line_end}")
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(
        [("Email", "Name", "Student ID"), ONE, TWO]
    )

    assert read(mark + text.getvalue().encode(encoding)).people == (Person(4, *ONE), Person(5, *TWO))


@pytest.mark.parametrize(
    "file",
    [
        "STUDENT_NUMBER,full-name, E-Mail Address \n00123,Learner One,one@example.edu",
        "Surname,Given name,Student #,Email:\nOne,Learner,00123,one@example.edu",
        "Name;Vorname;Matrikelnummer;E-Mail-Adresse\nOne;Learner;00123;one@example.edu",
        "Name,Surname,ID,Email\nLearner,One,00123,one@example.edu",
        "sep=;\nEmail;Name;ID\none@example.edu;Learner One;00123",
        "sep=:\nEmail:Name:ID\none@example.edu:Learner One:00123",
        '"E-\nmail",Name,ID\none@example.edu,Learner One,00123',
        "sep=|\nEmail|Name|ID\none@example.edu|Learner One|00123",
        "Email\nEmail:,teacher@example.edu\n" + HEADER + ROW,
        '"Kernels"; autumn\n' + HEADER + ROW,
        ",,,\n,Email,Name,ID,,\n\n , ,\n,one@example.edu,Learner One,00123,,,,\n,,,\n\x1a",
        HEADER + "\u00a0one@example.edu\u200b ,Learner\u00a0 One, 00123\u202f",
        HEADER + 'one@example.edu, "Learner\nOne",="00123"',
        HEADER + 'one@example.edu,"Learner One" ,"=""00123"""',
        HEADER + "mailto:one@example.edu,Learner One,'00123",
        HEADER + "one@example.edu, Learner One, 00123.0",
        HEADER + ROW + "\ufeff" + HEADER.upper() + ROW.upper(),
        HEADER + ROW + "E-mail,Full name,ID number",
        HEADER + "one@example.edu\n" + ROW,
        "Email,ID\nLearner One <mailto:one@example.edu>,00123",
        "Email,Name,ID,Username\n" + ROW,
        "Email,Name,ID,E-mail,Other email\none@example.edu,Learner One,00123,One@example.edu,",
        'Email,Name,ID,Notes\none@example.edu,Learner One,00123,"late,\nask a@example.edu"',
    ],
)
def test_untidy_files_read_as_a_clean_one(file):
    assert people(file) == [ONE]


def test_a_title_does_not_decide_the_delimiter():
    assert people("Kernels, autumn\nName;Email\nOne, Learner;a@example.edu") == [
        ("a@example.edu", "One, Learner", "")
    ]


@pytest.mark.parametrize(
    "file",
    [
        'Username;Name;Grade (pts, max 10)\nu0;D\'Arcy O\'Neil;7,25\nu1;Åsa Öberg;\nu2;"Bob ""Bo"" Kim";-\n',
        "Section;Term\tUsername\n1;F\tu0\n1;F\tu1\n1;F\tu2\n",
    ],
)
def test_nor_do_the_marks_within_cells(file):
    assert [person.account for person in read(file).people] == ["u0", "u1", "u2"]


def test_a_row_of_totals_is_passed_over():
    for file in ("Name,Login,Points\nLearner One,total,3\nTotal,,3", "Login,Points\ntotal,3\nTotal,3"):
        roster = read(file)

        assert [person.account for person in roster.people] == ["total"]
        assert roster.notes[1:] == ("Passed over row 3: a total or an average.",)


def test_one_column():
    assert people('Email\na@example.edu\n"Two, Learner" <b@example.edu>\n') == [
        ("a@example.edu", "", ""),
        ("b@example.edu", "Two, Learner", ""),
    ]
    assert people("Username;\na;\nemail;") == [("a", "", ""), ("email", "", "")]


@pytest.mark.parametrize("name", ["'t Learner", "Léarnáš\u00a0One", "LEARNÉ\u00a0Ône", "学生 一", "Ученик"])
def test_unusual_names_are_kept(name):
    decomposed = unicodedata.normalize("NFD", name)
    for saved in (name, decomposed):
        assert people(f"Login,Name\none,{saved}") == [("one", name.replace("\u00a0", " "), "")]


@pytest.mark.parametrize(
    ("heading", "blank", "learner", "tester"),
    [
        ("Student", "", '"One, Learner"', '"Student, Test"'),
        ("LastName,FirstName", ",", "One,Learner", "Student,Test"),
    ],
)
def test_canvas_gradebook(heading, blank, learner, tester):
    roster = read(
        f'{heading},ID,SIS User ID,SIS Login ID,Section,"Sums, again (71)",Current Score\n'
        f"{blank},,,,,Manual Posting,\n"
        f"    Points Possible{blank},,,,,10.00,(read only)\n"
        f"{learner},9001,00123,lone,Section A,9.00,90.00\n"
        f"{tester},9002,,{'3f' * 20},Section A,,\n"
    )

    assert roster.people == (Person(4, "lone", "Learner One", "00123"),)
    assert 'account from "SIS Login ID"' in roster.notes[0]
    assert roster.notes[1:] == (
        "Passed over row 2: no account, name or student ID.",
        "Passed over row 3: Canvas's points possible.",
        "Passed over row 5: Canvas's test student.",
    )


def test_canvas_own_number_is_no_student_id():
    assert people('Student,ID,SIS Login ID\n"One, Learner, Jr.",9001,lone') == [
        ("lone", "Learner One, Jr.", "")
    ]


@pytest.mark.parametrize(
    "file",
    [
        "Student Name,Student ID,Student SIS ID,Email,Section Name\nLearner One,9001,00123,one@example.edu,A",
        '"First name","Last name","ID number","Email address",Groups\n'
        'Learner,One,00123,one@example.edu,"A, B"',
        '"First name",Surname,"ID number",Institution,Department,"Email address","Course total (Real)"\n'
        "Learner,One,00123,,,one@example.edu,-",
    ],
)
def test_canvas_roster_report_and_moodle_exports(file):
    assert people(file) == [ONE]


@pytest.mark.parametrize(
    ("heading", "learner", "teacher", "assistant"),
    [
        ("role1", "student", "editingteacher", "teacher"),
        ("type1", "1", "2", "3"),
        ("Role", "StudentEnrollment", "TeacherEnrollment", "TaEnrollment"),
        ("Roles", "", "Instructor", "TA"),
    ],
)
def test_moodle_upload_passes_over_staff(heading, learner, teacher, assistant):
    roster = read(
        f"username,password,firstname,lastname,email,idnumber,course1,{heading}\n"
        f"lone,secret,Learner,One,one@example.edu,00123,gpu,{learner}\n"
        f"tone,secret,Teacher,One,t1@example.edu,,gpu,{teacher}\n"
        f"ttwo,secret,Teacher,Two,t2@example.edu,,gpu,{assistant}\n"
    )

    assert roster.people == (Person(2, "lone", "Learner One", "00123"),)
    assert roster.notes[1].startswith("Passed over rows 3, 4: a teacher")


@pytest.mark.parametrize(
    ("file", "account"),
    [
        (
            "OrgDefinedId,Username,Last Name,First Name,Email,Sums Points Grade <Numeric MaxPoints:10>,"
            "End-of-Line Indicator\n#00123,#lone,One,Learner,one@example.edu,9,#",
            "lone",
        ),
        ("Name,Username,Org Defined ID,Role\nLearner One,lone,00123,Learner", "lone"),
        (
            "First Name,Last Name,SID,Email,Role,Section\nLearner,One,00123,one@example.edu,Student,A\n"
            "Reader,One,,r@example.edu,Reader,\nAssistant,One,,a@example.edu,TA,",
            "one@example.edu",
        ),
    ],
)
def test_brightspace_and_gradescope(file, account):
    assert people(file) == [(account, "Learner One", "00123")]


def test_our_own_export_reads_back():
    listed = [ONE, TWO, ("three", "=Learner, +Three", "-7")]
    file = spreadsheets.write_csv(
        [["Account", "Name", "Student ID", "Total (10)"], *([*row, 9.5] for row in listed)]
    )

    assert people(file) == listed


def test_notes_say_how_the_file_was_read():
    file = "Kernels\n" + HEADER + ROW + ROW + "two@example.edu,Léarner Two,00123"

    assert read(file.encode("cp1252")).notes == (
        'Columns: account from "Email", name from "Name", student ID from "Student ID".',
        "Passed over row 1: above the header.",
        "Passed over row 4: already listed.",
        "Different accounts have the same student ID in rows 3, 5.",
    )


@pytest.mark.parametrize(
    ("file", "row", "cause"),
    [
        (HEADER + ROW + "ONE@example.edu,Learner Two,00123", 3, "first listed in row 2"),
        (HEADER + ROW + "one@example.edu,Learner One,123", 3, 'student ID "123", but "00123"'),
        ("Email,Personal email\na@example.edu,b@example.edu", 1, 'A ("Email") and B ("Personal email")'),
        (HEADER + ",Learner One,", 2, '"Learner One" has no email address'),
        ("Login,Email\none,a@example.edu\n,b@example.edu", 3, "has no login"),
        ("Group,Email\nA;a@example.edu", 2, "has no email address"),
        (HEADER + "one at example.edu", 2, "not an email address"),
        ("Login\nlearner one", 2, "cannot name an account"),
        ("Login\n" + "a" * 65, 2, "cannot name an account"),
        (HEADER + "one@example.edu,One, Learner,00123", 2, "beyond the last heading"),
        (HEADER + "one@example.edu,One, Learner", 2, "look like one name"),
        (HEADER + "one@example.edu,One,Learner,", 2, "look like one name"),
        ("Name,Login,Section\nOne, Learner,lone,", 2, "look like one name"),
        ("Name,Login,Section\nOne, Learner,lone", 2, "look like one name"),
        (HEADER + 'two@example.edu,"Learner Two,00456\n' + ROW, 2, "not closed"),
        (HEADER + 'two@example.edu,"Learner Two', 2, "not closed"),
        ('Login,Notes\none,"late\ntwo,"early"', 2, "not closed"),
        ('Login,Section\none,A\ntwo,"\nthree,"\n', 3, "not closed"),
        ('"Kernels\n' + HEADER + ROW, 1, "not closed"),
        pytest.param(HEADER + '"' + ROW * 5000, 2, "not closed", id="long open quote"),
        (HEADER + "one@example.edu,Learner One,1.23E+11", 2, "rounded by a spreadsheet"),
        ("Login;Name\n1,23457E+11;Learner One", 2, "rounded by a spreadsheet"),
        (HEADER + "one@example.edu,#N/A,", 2, "spreadsheet's error"),
        ("Login,Name\na,Léarner\n".encode() + "b,Léarner".encode("cp1252"), 2, "mixes encodings"),
        ("Login,Name\na,Léarner\n".encode("utf-8-sig") + "b,Léarner".encode("cp1252"), 2, "mixes encodings"),
        (HEADER + "one@example.edu,Learner\0One,", 2, r'"Learner\x00One" holds a control character'),
        (HEADER + "one@example.edu," + "n" * 201, 2, "longer than 200"),
        (HEADER + "one@example.edu,," + "1" * 65, 2, "longer than 64"),
        ("Login,Role\none,Wizard", 2, 'role "Wizard"'),
        ("Login,Role\none,Student\none,TA", 2, "not in row 3"),
        (ROW + HEADER + "two@example.edu", 1, "above the header in row 2"),
        ("Login,Name\none,Learner One\nName,Login\n", 3, "second header"),
        ("\n" + ROW, 2, "no header"),
        ("Name,ID\nLearner One,1", 1, "no header"),
        (HEADER, 1, "no learner"),
        ('sep=;\nLogin;Notes\n\none;"two\nlines"\nnot valid;', 4, "cannot name an account"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_row(file, row, cause):
    (fault,) = faults(file)

    assert fault.startswith(f"Row {row}: ")
    assert cause in fault


@pytest.mark.parametrize(
    "file", [b"PK\x03\x04\x14\0", b"\xd0\xcf\x11\xe0\xa1", b"%PDF-1.7", bytes(range(256)), b"<html><table>"]
)
def test_other_kinds_of_file_are_told_how_to_save(file):
    assert "CSV UTF-8" in faults(file)[0]


@pytest.mark.parametrize("file", [b"", codecs.BOM_UTF8, b"\r\n,,\r\n"])
def test_an_empty_file(file):
    assert faults(file) == ("The file is empty.",)


def test_faults_come_together_in_order_and_are_capped():
    with pytest.raises(CourseError) as raised:
        read("Email\n" + "nobody\n" * (MAX_FAULTS + 7))

    expected = [f'Row {row}: "nobody" is not an email address.' for row in range(2, MAX_FAULTS + 2)]
    assert list(raised.value.faults) == str(raised.value).splitlines() == [*expected, "And 7 more."]


def test_limits():
    full = "Login\n" + "".join(f"learner{number}\n" for number in range(MAX_PEOPLE))

    assert len(people(full.ljust(MAX_ROSTER_BYTES, "\n"))) == MAX_PEOPLE
    assert "larger than 1 MB" in faults(full.ljust(MAX_ROSTER_BYTES + 1, "\n"))[0]
    assert "more than 5,000 people" in faults(full + "another")[0]
    assert "more than 20,000 rows" in faults("Login\n" + "a\n" * 100_000)[0]


PIECES = [b",", b";", b"\t", b'"', b"\n", b"\r", b"\0", b" ", b"one", b"a@b", b"Email", b"<", b">", b"\xe9"]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from([b"", codecs.BOM_UTF16_LE, b"sep=", HEADER.encode(), b"Login;Name;ID;Role\none;"]),
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=8), max_size=20).map(b"".join),
)
def test_any_bytes_give_a_roster_or_its_faults(start, rest):
    try:
        roster = read_roster(start + rest)
    except RosterError as error:
        assert error.faults
        assert all(fault.isprintable() for fault in error.faults)
        return

    assert roster.people
    for person in roster.people:
        assert is_name(person.account)
        assert not {"Cc", "Cs"} & set(map(unicodedata.category, person.full_name + person.student_id))
