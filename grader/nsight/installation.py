"""Whether this host can run Nsight Compute in a sandbox, and from which folder."""

import re
import shutil
from pathlib import Path

from grader.sandbox.policy import Isolation, Policy

ADMINS_ONLY = (
    "The NVIDIA driver on this worker lets only administrators read the GPU's counters. Its operator can "
    "allow it with the module option NVreg_RestrictProfilingToAdminUsers=0."
)

# Where NVIDIA's packages, its two installers and Debian put it.
_FOLDERS = (
    "opt/nvidia/nsight-compute/*",
    "usr/local/cuda/nsight-compute*",
    "usr/local/NVIDIA-Nsight-Compute*",
    "usr/lib/nsight-compute",
)


class UnavailableError(Exception):
    """Its text is for the learner, so it names no path and no host."""


def find(policy: Policy, root: Path = Path("/")) -> Path:
    """The folder that holds `ncu`. `policy` is the strongest that the host allows."""
    if not policy.gpu:
        raise UnavailableError("Nsight Compute reads a real GPU's counters, and this worker has no GPU.")

    # The toolkit's own bin/ncu is a script that looks in these folders, and has no `target` beside it.
    on_path = [Path(program).resolve().parent] if (program := shutil.which("ncu")) else []
    installed = [folder for pattern in _FOLDERS for folder in sorted(root.glob(pattern), reverse=True)]
    folders = [
        each for each in (*on_path, *installed) if (each / "ncu").exists() and (each / "target").exists()
    ]
    if not folders:
        raise UnavailableError("Nsight Compute (ncu) is not installed on this worker.")

    parameters = root / "proc/driver/nvidia/params"
    if parameters.exists() and re.search(r"^RmProfilingAdminOnly: 1$", parameters.read_text(), re.MULTILINE):
        raise UnavailableError(ADMINS_ONLY)

    if policy.isolation not in (Isolation.NAMESPACES, Isolation.NONE):
        raise UnavailableError(
            "Nsight Compute can be confined only in Linux namespaces, which this worker may not create."
        )
    return folders[0].resolve()
