"""A site that signs in by an OpenID provider which this project did not write."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from app.sso.settings import SignInSettings
from tests.app.lti.term import set_sign_in
from tests.conftest import lacking
from tests.e2e.server import CHECKOUT


@pytest.fixture(scope="module")
def providers():
    """By the site's address, which a provider must know when it starts."""
    if not (shutil.which("node") and (CHECKOUT / "node_modules/oidc-provider").exists()):
        lacking("oidc-provider (npm ci)")

    running = {}

    def issuer_for(site):
        if site not in running:
            command = ["node", Path(__file__).with_name("provider.js"), f"{site}/sign-in/oidc/callback"]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            running[site] = process, next(line for line in process.stdout if line.startswith("http")).strip()
        return running[site][1]

    yield issuer_for
    for process, _ in running.values():
        process.kill()
        process.communicate()


@pytest.fixture
def configure(web, providers):
    """Sets the site to use the provider. A test calls it again for other settings."""

    def configure(**changes):
        client = {"oidc_client_id": "kernelgrade", "oidc_client_secret": "a secret: +/"}
        settings = SignInSettings(**{"oidc_issuer": providers(web.url), **client, **changes})
        set_sign_in(web, settings)

    configure()
    return configure


def callback_for(client, start="/sign-in/oidc", **claims):
    """Signs in at the provider, and returns the address to which it sends the browser back."""
    for cookie in list(client.cookies.jar):
        if not cookie.name.startswith("kernelgrade"):
            client.cookies.jar.clear(cookie.domain, cookie.path, cookie.name)

    response = client.get(start)
    while "/sign-in/oidc/callback?" not in (location := response.headers.get("Location", "")):
        if location:
            response = client.get(response.url.join(location))
        else:
            prompt = re.search(r'name="prompt" value="(\w+)"', response.text)[1]
            login = json.dumps(claims)
            response = client.post(response.url, data={"prompt": prompt, "login": login, "password": "any"})
    return location


def arrive(client, start="/sign-in/oidc", **claims):
    return client.get(callback_for(client, start, **claims), follow_redirects=True)
