"""A custom input that a problem's `check` refuses is never queued."""

import shutil
import sys
from pathlib import Path

import pytest

from app.web import constraints


def run(client, problem, **inputs):
    body = {"problem": problem, "source": "pass", "mode": "run", "inputs": inputs}
    return client.post("/api/v1/submissions", json=body)


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    monkeypatch.setattr(constraints, "_SECONDS", 55)


def test_the_refusal_names_the_field(ada, claim):
    one = {"k_new": [1], "v_new": [1], "k_cache": [[0]], "v_cache": [[0]]}

    response = run(ada, "kv-cache-append", **one, pos=1)

    assert response.status_code == 422
    assert response.json() == {"argument": "pos", "detail": "pos must be between 0 and 0, but it is 1."}
    assert claim() is None


def test_attention_takes_three_features(ada):
    assert run(ada, "sdpa-three-stage", **dict.fromkeys("QKV", "[[1, 2, 3]]")).is_success


def test_if_the_checker_cannot_start_the_worker_decides(ada, monkeypatch, claim):
    monkeypatch.setattr(constraints, "_checker", constraints._Checker())
    monkeypatch.setattr(sys, "executable", "/bin/false")

    assert run(ada, "sdpa-three-stage", **dict.fromkeys("QKV", str([[1] * 65]))).is_success
    assert claim().inputs["Q"] == [[1] * 65]


def test_the_reference_supplies_the_outputs_that_an_example_leaves_out(ada, problem_dir):
    shutil.copytree(Path(__file__).parents[1] / "grader/problems/first-k", problem_dir / "first-k")

    (example,) = ada.get("/api/v1/problems/first-k").json()["examples"]

    assert example["outputs"] == {"flags": [1, 1], "total": 7, "largest": [4]}
    assert "largest, expected" in ada.get("/problems/first-k").text
