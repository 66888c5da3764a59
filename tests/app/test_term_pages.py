"""The pages for copying a course, for its assistants and for correcting its members."""

import html
import re
from datetime import date

import pytest

from tests.app.open_form import Forms, OpenForm
from tests.app.taught_course import followed, led_to, teach, text_of


@pytest.fixture
def term(signed_in, finish):
    teacher, learner = signed_in("instructor-1", "instructor"), signed_in("learner-1")
    term = teach(teacher, learner, finish, "Müller")
    term.teacher, term.member = teacher, f"{term.course}/members/{learner.user.id}"
    return term


def test_a_copy_opens_on_the_chosen_day_and_is_offered_one_in_the_future(term):
    form = OpenForm(term.teacher, f"{term.course}/copy", "/courses/{id}/copy")
    assert date.fromisoformat(*form.fields["opens_on"]) > date.today()

    for day, words in (("soon", "must be a date"), ("1999-01-01", "year"), ("9999-01-01", "at most")):
        refused = form.send(name="Next term", opens_on=day)
        assert (refused.status_code, words in text_of(refused), "Next term" in refused.text) == (
            422,
            True,
            True,
        )

    (assignment,) = term.teacher.get(f"/api/v1{led_to(form.send(opens_on='2031-04-07'))}/assignments").json()
    assert (assignment["opens_at"][:10], assignment["due_at"][:10]) == ("2031-04-07", "2031-04-21")


def test_an_archived_course_offers_nothing_that_it_would_refuse(term):
    work = term.member.replace(f"{term.course}/members", f"{term.assignment}/learners")
    assert {"Open", "extension"} <= set(text_of(term.teacher.get(work)).split())

    led_to(term.teacher.send_form(f"{term.course}/archive"))
    page, refusal = term.teacher.get(work), term.teacher.send_form(f"{term.regrade}/apply")

    assert "Closed" in text_of(page)
    assert "/extensions?learner" not in page.text
    assert (refusal.status_code, f'href="{term.course}">Back to the course' in refusal.text) == (409, True)


def test_an_old_tab_does_not_undo_a_correction_unseen(term):
    route = "/courses/{id}/members/{user_id}"
    old_tab = OpenForm(term.teacher, term.member, route)
    led_to(OpenForm(term.teacher, term.member, route).send(full_name="Corrected"))

    refused = old_tab.send(student_id="42")
    assert "has become Corrected" in text_of(refused)
    assert "Corrected" in text_of(term.teacher.get(term.member))

    followed(term.teacher, OpenForm(term.teacher, refused, route).send())
    assert "One Müller learner-1 · 42" in text_of(term.teacher.get(f"{term.course}/members"))


def test_a_class_is_searched_without_accents(term):
    for page in (f"{term.course}/members", f"{term.course}/gradebook"):
        found = text_of(term.teacher.get(page, params={"search": "MULLER twö"}))

        assert ("One Müller" in found, "Two Müller" in found) == (False, True)


def forms_within_reach(client, term):
    """Follows every link within the course, each of which must work."""
    seen, waiting, forms = set(), {term.course}, set()
    while waiting:
        seen.add(address := waiting.pop())
        page = client.get(address)
        assert page.status_code == 200, address

        links = re.findall(r'href="((?:/api/v1)?/(?:courses|submissions)/[^"#]*)', page.text)
        waiting |= set(map(html.unescape, links)) - seen
        forms |= {form.action.partition("?")[0].rpartition("/")[2] for form in Forms(page).forms}

    assert {term.assignment, term.submission} < seen
    return forms - {"sign-out"}


def test_an_assistant_is_offered_only_what_they_may_do(term, signed_in):
    assistant = signed_in("assistant-1")
    led_to(term.teacher.send_form(f"{term.course}/instructors", account="assistant-1", role="assistant"))

    marking = {"override", "clear", "void", "comments", "extensions", "end"}
    assert forms_within_reach(assistant, term) == marking

    led_to(assistant.send_form(f"{term.review}/comments", line="1", text="Their own."))
    assert forms_within_reach(assistant, term) == marking | {"remove"}


def test_an_archived_course_offers_no_change(term):
    led_to(term.teacher.send_form(f"{term.course}/archive"))

    assert forms_within_reach(term.teacher, term) == {"copy", "restore", "delete"}
