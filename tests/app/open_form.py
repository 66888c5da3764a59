"""A form as a browser holds it: read from a page, and sent later."""

import re
from html.parser import HTMLParser
from types import SimpleNamespace

import httpx


class Forms(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.forms, self._fields, self._address = [], {}, page.url.raw_path.decode()
        self._menu = self._bare_option = None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        name = found.get("name")
        if tag == "form":
            self._fields = {}
            if found.get("method") == "post":
                self.forms.append(
                    SimpleNamespace(action=found.get("action", self._address), fields=self._fields)
                )
        elif tag in ("input", "button") and name and (found.get("type") != "checkbox" or "checked" in found):
            self._fields.setdefault(name, []).append(found.get("value", "on" if "checked" in found else ""))
        elif tag == "select":
            self._menu = name
        elif tag == "option" and ("selected" in found or self._menu not in self._fields):
            self._fields[self._menu] = [found.get("value")]
            self._bare_option = "value" not in found

    def handle_data(self, text):
        if self._bare_option:
            self._fields[self._menu], self._bare_option = [text.strip()], False


class OpenForm:
    """The first on the page that posts to `route`. `page` is an address or a response."""

    def __init__(self, client, page, route, **typed):
        page = client.get(page) if isinstance(page, str) else page
        pattern = re.sub(r"{\w+}", r"[\\w-]+", route) + r"(\?.*)?"
        form = next(each for each in Forms(page).forms if re.fullmatch(pattern, each.action))
        self.client, self.action, self.fields = client, form.action, form.fields | typed

    def send(self, **typed):
        return self.client.post(self.action, data=self.fields | typed)

    def send_and_leave(self):
        """The browser gives up on the answer, cookies and all, as it does at a second click."""
        request = self.client.build_request("POST", self.action, data=self.fields)
        with httpx.HTTPTransport(verify=False) as transport:
            response = transport.handle_request(request)
            response.read()
        return response
