"""An LMS on loopback, whose side of LTI is PyPI's lti1p3platform.

That library builds and signs the launches, and checks this site's signatures and access tokens. What it
leaves to an LMS is here: the routes, the storage, and the rules that Canvas and Moodle apply to a score.
"""

import html
import json
import re
import threading
from datetime import datetime
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from jwcrypto.jwk import JWK
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.membership import Context
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lti1p3platform.response import generate_next_link
from lti1p3platform.score import UpdateScoreStatus
from lti1p3platform.service_connector import AssignmentsGradesService, NamesRoleProvisioningService

from tests.app.open_form import OpenForm

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
ROLE = "http://purl.imsglobal.org/vocab/lis/v2/membership"
LEARNER, INSTRUCTOR = [f"{ROLE}#Learner"], [f"{ROLE}#Instructor"]
ASSISTANT = [*INSTRUCTOR, f"{ROLE}/Instructor#TeachingAssistant"]
PAGE_SIZE = 2


@cache
def key_pair(_name):
    return JWK.generate(kty="RSA", size=2048)


@cache
def private_pem(name):
    return key_pair(name).export_to_pem(private_key=True, password=None).decode()


@cache
def _loaded(pem):
    return load_pem_private_key(pem.encode(), None)


def person(name, roles=LEARNER, /, **more):
    """As the roster service gives them."""
    return {
        "user_id": f"id-{name}",
        "roles": roles,
        "name": name.title(),
        "email": f"{name}@uni.example",
    } | more


def account_of(client):
    return html.unescape(re.search(r'name="user" content="(.*?)"', client.get("/sign-in").text)[1])


def choose(client, page, choice):
    """On the page of a first visit."""
    return client.post(
        page.url, data={"csrf_token": client.csrf_token(), "choice": choice}, follow_redirects=True
    )


class _Registration(Registration):
    """Reading a private key takes a tenth of a second, and the library would do so for each signature."""

    get_jwk = staticmethod(cache(Registration.get_jwk))

    @staticmethod
    def encode_and_sign(payload, private_key, *arguments, **keywords):
        return Registration.encode_and_sign(payload, _loaded(private_key), *arguments, **keywords)

    def platform_encode_and_sign(self, payload, expiration):
        return self.encode_and_sign(
            payload, self.get_platform_private_key(), {"kid": self.get_kid()}, expiration
        )


class _Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, registration):
        self._registration = registration

    def get_registration_by_params(self):
        return self._registration


class _Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class _Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data):
        return launch_data


def _page_of(things, page):
    return {
        "content": things[(page - 1) * PAGE_SIZE :][:PAGE_SIZE],
        "has_next": page * PAGE_SIZE < len(things),
    }


class _Roster(NamesRoleProvisioningService):
    def get_member_data_page(self, page=1, **_):
        return _page_of([dict(member) for member in self.course.members], page)

    def get_context_by_id(self):
        return Context(self.course.id, self.course.id, self.course.title)


class _Gradebook(AssignmentsGradesService):
    find_lineitem = create_lineitem = update_lineitem = delete_lineitem = get_results = None

    def find_lineitems(self, page=1, **_):
        return _page_of(list(self.course.line_items.values()), page)

    def update_score(self, line_item_id, score):
        assert self.request.headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json"
        assert {"userId", "timestamp", "activityProgress", "gradingProgress"} <= score.keys()
        assert "scoreGiven" not in score or score["scoreMaximum"] > 0

        key = line_item_id, score["userId"]
        is_member = score["userId"] in {member["user_id"] for member in self.course.members}
        if line_item_id not in self.course.line_items or not is_member:
            return UpdateScoreStatus.NOTAPPLIED

        earlier = self.course.scores.get(key)
        if earlier and datetime.fromisoformat(score["timestamp"]) < datetime.fromisoformat(
            earlier["timestamp"]
        ):
            return UpdateScoreStatus.OLD_TIMESTAMP

        self.course.scores[key] = score
        self.course.received += 1
        return UpdateScoreStatus.SUCCESS


class Course:
    def __init__(self, lms, name, members):
        self.lms, self.id, self.title, self.members = lms, name, f"GPUs {name}", list(members)
        self.url = f"{lms.url}/courses/{name}"
        self.links, self.line_items, self.scores, self.received = [], {}, {}, 0

    def add_link(self, item):
        link = SimpleNamespace(item=item, id=str(len(self.links)), line_item=None)
        if "lineItem" in item:
            # With a query, as Moodle's have.
            link.line_item = f"{self.url}/line_items/{link.id}?type_id=1"
            self.line_items[link.id] = item["lineItem"] | {"id": link.line_item}
        self.links.append(link)

    def grades(self, link=0):
        """By name. None is a grade that has been cleared."""
        return {
            user.removeprefix("id-"): (score["scoreGiven"], score["scoreMaximum"])
            if "scoreGiven" in score
            else None
            for (line_item, user), score in self.scores.items()
            if line_item == str(link)
        }

    def start(self, name, link=None):
        """The site's address at which a launch begins. `link` is a link's number, or "choose"."""
        login = _Login(None, self.lms.configuration())
        login.set_lti_message_hint(json.dumps([self.id, link]))
        if link == "choose":
            login.set_deeplinking_launch_url()
        return login.initiate_login(f"id-{name}")

    def launch_form(self, client, name, link=None):
        """What the LMS has the browser post to the site."""
        page = client.get(self.start(name, link), follow_redirects=True)
        return OpenForm(client, page, re.escape(self.lms.site) + "/lti/launch")

    def launch(self, client, name, link=None):
        form = self.launch_form(client, name, link)
        return client.post(form.action, data=form.fields, follow_redirects=True)


class Lms:
    def __init__(self, site):
        self.site, self.courses, self.key, self.deployment = site, {}, "first", "deployment-1"
        self.failure = None
        """A function of a request's path. It returns a status to answer with, if any."""

        self.changes, self.signer, self.audience = {}, None, None
        """Claims that a launch has instead of the right ones, and another key that signs it."""

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.lms = self
        # By this name it is another site to a browser.
        self.url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def course(self, name, *members):
        self.courses[name] = Course(self, name, members)
        return self.courses[name]

    @property
    def registration(self):
        """What an admin types in."""
        urls = {f"{name}_url": f"{self.url}/{name}" for name in ("login", "token", "keys")}
        names = {
            "name": "Campus",
            "issuer": self.url,
            "client_id": "tool-1",
            "deployment_ids": "deployment-1",
        }
        return urls | names | {"makes_instructors": "on"}

    def configuration(self):
        registration = (
            _Registration().set_iss(self.url).set_client_id("tool-1").set_deployment_id(self.deployment)
        )
        registration.set_oidc_login_url(f"{self.site}/lti/login").set_tool_key_set_url(
            f"{self.site}/lti/keys"
        )
        registration.set_launch_url(f"{self.site}/lti/launch").set_deeplink_launch_url(
            f"{self.site}/lti/choose"
        )
        registration.set_platform_public_key(key_pair(self.key).export_to_pem().decode())
        registration.set_platform_private_key(private_pem(self.key))
        return _Configuration(registration=registration)

    def answer(self, request):
        """Returns a status, a body and headers."""
        if status := self.failure and self.failure(request.path):
            return status, {"error": "not now"}, {}

        match request.path.strip("/").split("/"):
            case ["keys"]:
                return 200, self.configuration().get_jwks(), {}
            case ["token"]:
                return self._token(request.form_data)
            case ["login"]:
                return 200, self._launch_page(request), {}
            case ["frame"]:
                source = html.escape(request.get_data["source"])
                return 200, f'<iframe title="tool" width="800" height="500" src="{source}"></iframe>', {}
            case ["courses", name, "links"]:
                return self._take_links(self.courses[name], request.form_data)
            case ["courses", name, *service]:
                return self._service(self.courses[name], service, request)
        return 204, "", {}

    def framing(self, source):
        return f"{self.url}/frame?{urlencode({'source': source})}"

    def _token(self, form):
        claims = self.configuration().tool_validate_and_decode(form["client_assertion"])
        assert (claims["iss"], claims["sub"], bool(claims["jti"])) == ("tool-1", "tool-1", True)
        if claims["aud"] != (self.audience or f"{self.url}/token"):
            return 400, {"error": "invalid_client"}, {}
        return 200, self.configuration().get_access_token(form), {}

    def _launch_page(self, request):
        asked = request.get_data
        fixed = {
            "scope": "openid",
            "response_type": "id_token",
            "response_mode": "form_post",
            "prompt": "none",
        }
        assert fixed.items() <= asked.items() and asked["redirect_uri"] == f"{self.site}/lti/launch"

        name, number = json.loads(asked["lti_message_hint"])
        course = self.courses[name]
        member = next(each for each in course.members if each["user_id"] == asked["login_hint"])
        link = course.links[number] if isinstance(number, int) else None

        launch = _Launch(request, self.configuration())
        launch.set_user_data(member["user_id"], member["roles"], member.get("name"), member.get("email"))
        launch.set_launch_context_claim(course.id, context_title=course.title)
        launch.set_ags(f"{course.url}/line_items", link and link.line_item).set_nrps(f"{course.url}/members")
        launch.set_custom_parameters_claim(link.item.get("custom", {}) if link else {})
        if number == "choose":
            launch.set_dl(f"{course.url}/links", accept_types={"ltiResourceLink"}, extra_data="opaque")
        else:
            launch.set_resource_link_claim(f"{course.id}-{number}")

        sent = launch.lti_launch()
        if self.changes or self.signer:
            claims = jwt.decode(sent["id_token"], options={"verify_signature": False}) | self.changes
            header = jwt.get_unverified_header(sent["id_token"])
            key, header["alg"] = self.signer or (_loaded(private_pem(self.key)), "RS256")
            sent["id_token"] = jwt.encode(
                {k: v for k, v in claims.items() if v is not None}, key, headers=header
            )

        fields = "".join(
            f'<input type="hidden" name="{each}" value="{sent[each]}">' for each in ("id_token", "state")
        )
        script = "<script>document.forms[0].submit()</script>"
        return f'<form method="post" action="{sent["launch_url"]}">{fields}</form>{script}'

    def _take_links(self, course, form):
        claims = self.configuration().tool_validate_and_decode(form["JWT"])
        assert (claims["iss"], claims["aud"]) == ("tool-1", self.url)
        assert claims[f"{CLAIM}deployment_id"] == self.deployment
        assert claims["https://purl.imsglobal.org/spec/lti-dl/claim/data"] == "opaque"

        items = self.configuration().validate_deeplinking_resp(form)
        for item in items:
            course.add_link(item)
        return 200, f"<p>Links added: {len(items)}</p>", {}

    def _service(self, course, service, request):
        if service == ["members"]:
            handler = _Roster(request, self.configuration(), f"{course.url}/members")
        else:
            handler = _Gradebook(request, self.configuration(), f"{course.url}/line_items")
        handler.course = course

        match service:
            case ["members"]:
                response = handler.handle_resp(handler.handle_get_members)
            case ["line_items"]:
                response = handler.handle_resp(handler.handle_get_lineitems)
            case ["line_items", line_item, "scores"]:
                assert request.get_data == {"type_id": "1"}
                response = handler.handle_resp(handler.handle_update_score, line_item_id=line_item)

        body = response.result or {"message": response.message}
        following = body.pop("next", None)
        return (
            response.code,
            body.get("content", body),
            {"Link": generate_next_link(following)} if following else {},
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query = {name: int(value) if name == "page" else value for name, value in parse_qsl(address.query)}
        request = SimpleNamespace(
            method=self.command,
            path=address.path,
            headers=self.headers,
            get_data=query,
            form_data=dict(parse_qsl(body)),
            json=json.loads(body) if body.startswith("{") else None,
        )

        status, content, headers = self.server.lms.answer(request)
        is_page = isinstance(content, str)
        self.send_response(status)
        for name, value in {
            "Content-Type": "text/html" if is_page else "application/json",
            **headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((content if is_page else json.dumps(content)).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
