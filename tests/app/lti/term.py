"""A course that is connected to an LMS's, made through the pages of both."""

import re
from dataclasses import replace

from app.accounts import new_secret
from app.lti import connections, platforms
from app.lti.messages import Launch
from app.lti.passback import Passback
from app.lti.platforms import Registration
from app.sso import arrivals
from app.sso.arrivals import Arrival
from app.sso.identities import Person
from tests.app.lti.lms import CLAIM, INSTRUCTOR, LEARNER, choose, person, private_pem
from tests.app.taught_course import assignment_fields, led_to
from tests.store.results import timed

UNSEEN = {"name": "Campus", "issuer": "https://lms.example", "client_id": "1"}
UNSEEN |= {f"{name}_url": f"https://lms.example/{name}" for name in ("login", "token", "keys")}


def register(web, lms, **changes):
    """With a key that is made once, since making one is slow."""
    with web.site.database.transaction() as session:
        old = next(iter(platforms.registered(session)), None)
        platforms.save(session, Registration(**lms.registration | changes), private_pem("site"), old)


def set_sign_in(web, settings):
    web.site = web.config.app.state.site = replace(web.site, sign_in=settings)


def arrival_of(client, database, name, launch=None):
    """Without asking a provider. Returns its ticket, which works in that client."""
    client.cookies["kernelgrade-visit"] = browser = new_secret()
    someone = Person(issuer="https://lms.example", subject="1", provider="Campus", full_name=name)
    arrival = Arrival(person=someone, state="", nonce=arrivals.nonce(browser, ""), launch=launch)
    with database.transaction() as session:
        return arrivals.add(session, arrival)


def connect_unseen(session, course_id, title):
    """To an LMS that is not there. Returns a learner's launch from it."""
    platforms.save(session, Registration(**UNSEEN), private_pem("site"))
    claims = {
        "version": "1.3.0",
        "message_type": "LtiResourceLinkRequest",
        "deployment_id": "1",
        "roles": LEARNER,
    }
    claims |= {"context": {"id": "1", "title": title}, "resource_link": {"id": "1"}}
    launch = {CLAIM + name: value for name, value in claims.items()}
    launch |= {"platform_id": 1, "sub": "1", "nonce": "1", "exp": 0}
    connections.connect(session, course_id, Launch(**launch))
    return launch


def offered(page):
    """The signed answers on the page for choosing a link, by what their buttons say."""
    return {name: token for token, name in re.findall(r'value="([\w.-]+)" aria-label="Add (.*?)"', page.text)}


class Term:
    def __init__(self, web, lms, new_client, finish):
        self._new_client, self._finish, self.passback = new_client, finish, Passback(web.site.database)
        self.there = lms.course("autumn", person("teacher", INSTRUCTOR), *map(person, ("ada", "bob", "cy")))

        self.teacher = new_client()
        page = choose(self.teacher, self.there.launch(self.teacher, "teacher"), "new")
        made = self.teacher.send_form(page.url.path, name="GPUs", time_zone="UTC")
        self.course = led_to(made).removesuffix("/lms")
        self.assignment = self.assign("Week one")

    def assign(self, title, **changes):
        """It is worth 15 points, and has a link there."""
        fields = assignment_fields(title=title, **changes)
        assignment = led_to(self.teacher.send_form(f"{self.course}/new-assignment", **fields))
        token = offered(self.there.launch(self.teacher, "teacher", "choose"))[title]
        self.teacher.post(f"{self.there.url}/links", data={"JWT": token}).raise_for_status()
        return assignment

    def api(self, method, path, **body):
        headers = {"X-CSRF-Token": self.teacher.csrf_token()}
        return self.teacher.request(method, f"/api/v1{path}", headers=headers, json=body or None)

    def status(self):
        return self.api("GET", f"{self.course}/lms").json()

    def members(self):
        """By their account's name, up to any @."""
        found = self.api("GET", f"{self.course}/members").json()
        return {member["account"].removesuffix("@uni.example"): member for member in found}

    def enter(self, name, link=None):
        client = self._new_client()
        page = self.there.launch(client, name, link)
        if "first visit" in page.text:
            page = choose(client, page, "waiting" if 'value="waiting"' in page.text else "new")
        client.page = page
        return client

    def solve(self, client):
        """Earns 10 points."""
        client.submit()
        self._finish(timed())

    def set_grade(self, name, problem, **grade):
        address = f"{self.assignment}/grades/{self.members()[name]['user_id']}/{problem}"
        self.api("PUT", address, comment="By hand", **grade).raise_for_status()

    def send_now(self):
        self.api("POST", f"{self.course}/lms/send").raise_for_status()
        self.passback.look()
