import pytest

from grader.nsight.installation import UnavailableError, find
from grader.sandbox.policy import Isolation, Policy

POLICY = Policy(role="profiler", isolation=Isolation.NAMESPACES, gpu=True, memory_bytes=1, hidden=())


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for version in ("2024.1.0", "2025.3.1"):
        (folder := tmp_path / "opt/nvidia/nsight-compute" / version).joinpath("target").mkdir(parents=True)
        (folder / "ncu").touch(0o755)

    (tmp_path / "proc/driver/nvidia").mkdir(parents=True)
    (tmp_path / "proc/driver/nvidia/params").write_text("ModifyDeviceFiles: 1\nRmProfilingAdminOnly: 0\n")
    return tmp_path


def test_the_one_on_the_path_comes_before_the_newest(host):
    assert find(POLICY, host).name == "2025.3.1"

    (host / "bin").mkdir()
    (host / "bin/ncu").symlink_to(host / "opt/nvidia/nsight-compute/2024.1.0/ncu")
    assert find(POLICY, host).name == "2024.1.0"


def test_each_obstacle_is_named(host):
    with pytest.raises(UnavailableError, match="has no GPU"):
        find(POLICY.model_copy(update={"gpu": False}), host)
    with pytest.raises(UnavailableError, match="not installed"):
        find(POLICY, host / "empty")
    with pytest.raises(UnavailableError, match="namespaces"):
        find(POLICY.model_copy(update={"isolation": Isolation.OTHER_USER}), host)

    (host / "proc/driver/nvidia/params").write_text("ModifyDeviceFiles: 1\nRmProfilingAdminOnly: 1\n")
    with pytest.raises(UnavailableError, match="NVreg_RestrictProfilingToAdminUsers=0"):
        find(POLICY, host)
