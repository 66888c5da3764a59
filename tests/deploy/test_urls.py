import pytest

from app.settings import SettingsError, load_settings


@pytest.fixture(autouse=True)
def no_env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgresql://ada:hunter2/grades"),
        ("DATABASE_URL", "postgresql://ada:a@hunter2@db/grades"),
        ("DATABASE_URL", "postgresql+unknown://ada:hunter2@db/grades"),
        ("BROKER_URL", "hunter2"),
        ("BROKER_URL", "redis://"),
        ("BROKER_URL", "reddis://:hunter2@broker"),
        ("BROKER_URL", "redis://:hunter2/a@broker"),
        ("BROKER_URL", "redis://ada:12?hunter2@broker"),
        ("BROKER_URL", "redis://:a;hunter2@broker"),
        ("BROKER_URL", "redis://:hunter2@broker:port"),
        ("BROKER_URL", "redis://:hunter2@broker/first"),
        ("BROKER_URL", "filesystem://elsewhere"),
        ("TRUSTED_PROXIES", "*"),
        ("TRUSTED_PROXIES", "10.0.0.1,proxy.example.org"),
    ],
)
def test_a_bad_address_is_named_and_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(f"KERNELGRADE_{name}", value)

    with pytest.raises(SettingsError, match=name) as raised:
        load_settings()

    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("url", ["filesystem://", "redis://broker", "rediss://ada:a%2Fb@[::1]:6380/2?a=b"])
def test_a_good_broker_is_kept(monkeypatch, url):
    monkeypatch.setenv("KERNELGRADE_BROKER_URL", url)

    assert load_settings().broker_url == url
