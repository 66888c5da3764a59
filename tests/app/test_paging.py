import html
import re

from tests.app.open_form import OpenForm
from tests.app.taught_course import followed
from tests.e2e import add_one
from tests.store.results import timed

LIST = "/api/v1/submissions"


def submit(client, **changes):
    return client.submit(**changes).rpartition("/")[2]


def listed(client, **query):
    page = client.get(LIST, params=query).json()
    return [each["id"] for each in page["submissions"]], page["next_before"]


def link(page, text):
    found = re.search(rf'href="([^"]+)">\s*{text}\s*<', page)
    return found and html.unescape(found[1])


def test_the_api_lists_ones_own_submissions_and_a_new_one_shifts_no_page(ada, new_client):
    a, b, c, d = submit(ada), submit(ada, mode="run"), submit(ada, problem="gla-scan"), submit(ada)
    instructor = new_client("instructor-1", "instructor")
    other = submit(instructor)
    assert listed(ada, limit=2) == ([d, c], c)

    e = submit(ada)

    assert listed(ada, limit=2, before=c) == ([b, a], None)
    assert listed(ada, problem=add_one.SLUG, mode="submit") == ([e, d, a], None)
    assert listed(instructor) == ([other], None)

    for query in ({"before": other}, {"before": "\0"}, {"problem": "\0"}):
        assert ada.get(LIST, params=query).status_code == 404
    assert ada.get(LIST, params={"limit": 201}).status_code == 422


def test_the_submissions_page_goes_on_where_it_left_off(signed_in, monkeypatch):
    monkeypatch.setattr("app.web.pages.submissions._PAGE_LENGTH", 2)
    learner = signed_in("learner-1")
    made = [submit(learner) for _ in range(3)]
    first = learner.get("/submissions").text

    submit(learner)
    second = learner.get(link(first, "Older")).text

    assert re.findall(r'href="/submissions/(\w+)"', first + second) == made[::-1]
    assert (link(first, "Newest"), link(second, "Older")) == (None, None)
    assert learner.get(link(second, "Newest")).status_code == 200


def test_the_list_of_users_is_paged_within_a_search_and_keeps_its_place(signed_in, web, monkeypatch):
    monkeypatch.setattr("app.web.pages.admin._LISTED", 2)
    admin = signed_in("admin-1", "admin")
    for name in ("c+x", "A+x", "B+x", "d"):
        web.site.accounts.create(name, None)

    first = admin.get("/admin", params={"search": "+x"}).text
    second = admin.get(link(first, "Next")).text
    form = OpenForm(admin, link(first, "Next"), "/admin/users/{user_id}/role", role="admin")
    changed = followed(admin, form.send())

    names = re.findall(r'href="/admin/users/\d+">([^<]+)', first + second + changed.text)
    assert names == ["A+x", "B+x", "c+x", "c+x"]
    assert link(second, "Next") is None
    assert admin.get("/admin?after=%00&search=%00").status_code == 200


def test_a_later_page_of_a_leaderboard_keeps_its_ranks(new_client, stranger, finish):
    for name, time in (("a", 10), ("b", 10.1), ("c", 30), ("d", 40)):
        new_client(name).submit()
        finish(timed(time))

    (board,) = stranger.get(f"/api/v1/problems/{add_one.SLUG}/leaderboard?offset=1&limit=2").json()["boards"]

    assert [(entry["user"], entry["rank"]) for entry in board["entries"]] == [("b", 1), ("c", 3)]
