"""A real `kernelgrade serve`, for tests and benchmarks. Needs only httpx.

with Server(empty_folder) as server:
    submission = server.grade("gla-scan", source)
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 300


def events(response):
    """The name and the data of each server-sent event."""
    name = None
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        if line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))


def wait_until(condition, what):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting until {what}.")
        time.sleep(0.05)
    return value


class Installation:
    """The `kernelgrade` command, run in `folder`. By default it is this checkout's."""

    def __init__(self, folder, *, program=None, environment=None):
        self.folder = Path(folder)
        self.command = [str(program)] if program else [sys.executable, "-m", "app"]

        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KERNELGRADE_")}
        search_path = inherited.pop("PYTHONPATH", "")
        if program is None:
            inherited["PYTHONPATH"] = os.pathsep.join(filter(None, [str(CHECKOUT), search_path]))
        self.environment = inherited | (environment or {})

    def run(self, *arguments, input=""):
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )

    def new_token(self, name):
        """Add a user, and return an API token of theirs."""
        for action in ("add", "token"):
            finished = self.run("user", action, name)
            if finished.returncode != 0:
                raise RuntimeError(finished.stderr)
        return finished.stdout.strip()


class Server(Installation):
    """Listens on a free loopback port. `client` speaks to it as the user `learner`."""

    def __init__(self, folder, *, options=(), **installation):
        super().__init__(folder, **installation)
        self._options = options
        self._log = self.folder / "serve.log"
        self._token = None

    def __enter__(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", "0", *self._options],
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        try:
            self._token = self._token or self.new_token("learner")
            self.url = wait_until(self._announced_address, "the server was up")
            self.client = httpx.Client(
                base_url=self.url,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=PATIENCE_SECONDS,
                trust_env=False,
            )
            (self.device,) = self.client.get("/healthz").json()["workers"]
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.client.close()
        self.stop()

    @property
    def output(self):
        return self._log.read_text()

    def stop(self, stop_signal=signal.SIGINT):
        """Signal the process group, as a terminal does, and return the exit code."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, stop_signal)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def submit(self, problem, source, mode="submit", language=None):
        """Return the submission's id. With no `language`, it is the problem's first."""
        body = {"problem": problem, "source": source, "mode": mode}
        if language is not None:
            body["language"] = language
        response = self.client.post("/api/v1/submissions", json=body)
        return response.raise_for_status().json()["id"]

    def fetch(self, submission_id, wait=0):
        response = self.client.get(f"/api/v1/submissions/{submission_id}", params={"wait": wait})
        return response.raise_for_status().json()

    def wait(self, submission_id):
        """Return the finished submission."""
        wait_until(lambda: self.fetch(submission_id, wait=30)["status"] == "finished", "grading finished")
        return self.fetch(submission_id)

    def grade(self, problem, source, mode="submit", language=None):
        return self.wait(self.submit(problem, source, mode, language))

    def _announced_address(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The server exited with code {self.process.returncode}:\n{self.output}")
        match = re.search(r"^Serving at (\S+) ", self.output, re.MULTILINE)
        return match and match[1]
