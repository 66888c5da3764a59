import os

import pytest

from app.settings import SettingsError, load_settings


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("KERNELGRADE_")]:
        monkeypatch.delenv(name)


def test_the_environment_overrides_the_env_file(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("\ufeffKERNELGRADE_DEVICE=cpu\r\nKERNELGRADE_TIME_SCALE=2\r\nOTHER=1\r\n")
    monkeypatch.setenv("KERNELGRADE_TIME_SCALE", "3")

    settings = load_settings()

    assert (settings.device, settings.time_scale) == ("cpu", 3)


def test_single_sign_on_is_set_by_a_few_settings(tmp_path):
    given = {"OIDC_ISSUER": "https://id.example", "OIDC_CLIENT_ID": "1", "OIDC_CLIENT_SECRET": "hunter2"}
    given |= {"OIDC_DOMAINS": "a.example,b.example", "PASSWORDS": "false"}
    (tmp_path / ".env").write_text("".join(f"KERNELGRADE_{name}={value}\n" for name, value in given.items()))

    settings = load_settings()

    assert (settings.oidc_domains, settings.passwords) == (("a.example", "b.example"), False)
    assert "hunter2" not in repr(settings)


def test_every_place_that_holds_a_secret_is_hidden(tmp_path, monkeypatch):
    (tmp_path / "one").mkdir()
    (tmp_path / "two").mkdir()
    monkeypatch.setenv("KERNELGRADE_PROBLEM_DIRS", "one:two")
    monkeypatch.setenv("KERNELGRADE_DATABASE_URL", "sqlite:///elsewhere/x.db")

    names = ["data", "data/broker", ".env", "one", "two", "elsewhere/x.db", "elsewhere/x.db-wal"]
    assert {tmp_path / name for name in names} <= set(load_settings().hidden_paths)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("KERNELGRADE_DEVICE", "tpu"),
        ("KERNELGRADE_TIME_SCALE", "0"),
        ("KERNELGRADE_PROBLEM_DIRS", "missing"),
        ("KERNELGRADE_DATABASE_URL", "sqlite://"),
        ("KERNELGRADE_DATABASE_URL", "hunter2"),
        ("KERNELGRADE_DATABASE_URL", "mysql://ada:hunter2@db/grades"),
        ("KERNELGRADE_OIDC_ISSUER", "http://id.example/hunter2"),
        ("KERNELGRADE_OIDC_ISSUER", "https://id.example/has-no-client"),
        ("KERNELGRADE_OIDC_CLIENT_SECRET", "hunter2"),
        ("KERNELGRADE_PASSWORDS", "false"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)

    with pytest.raises(SettingsError, match=name) as raised:
        load_settings()

    assert "hunter2" not in str(raised.value)
