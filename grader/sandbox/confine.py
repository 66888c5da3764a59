"""Lock the calling process in. The steps run in order, none can be undone, and any failure aborts the job."""

import os
import resource
import signal
import tempfile
from pathlib import Path

import psutil

from grader.sandbox import landlock, libc, namespaces, paths, seccomp
from grader.sandbox.policy import MAX_FILE_BYTES, MAX_OPEN_FILES, MAX_TASKS, Isolation, Policy


def confine(policy: Policy, folder: Path, user: int) -> None:
    """`folder` is empty and belongs to this job. Only root can become `user`."""
    os.umask(0o022)
    _limit_resources(policy)
    if policy.isolation is Isolation.NONE:
        _move_into(folder)
        return

    card = policy.card if policy.gpu else None
    if card is not None:
        # With the other GPUs out of reach, the worker's index would name none.
        os.environ["CUDA_VISIBLE_DEVICES"] = card.id

    readable, devices = paths.readable(policy.gpu), paths.devices(card)
    if policy.profiler:
        if policy.isolation is not Isolation.NAMESPACES:
            raise OSError("only namespaces keep a profiler's sockets and signals inside its sandbox")
        readable += paths.for_profiler(policy.profiler)

    hidden = [path.resolve() for path in policy.hidden]
    files = _host_rules(readable, devices, hidden)

    scratch = folder
    if policy.isolation is Isolation.NAMESPACES:
        namespaces.enter(folder, readable, devices, hidden)
        scratch = namespaces.SCRATCH
    _move_into(scratch)
    _allow_own_files(files, scratch)
    if policy.profiler:
        _allow_profiling(files, scratch)

    if os.geteuid() == 0 and policy.isolation is not Isolation.SAME_USER:
        _become(user, scratch)
    libc.drop_privileges()
    libc.die_with_parent(signal.SIGKILL)

    files.enforce()
    seccomp.enforce(profiling=policy.profiler is not None)


def _limit_resources(policy: Policy) -> None:
    tasks = MAX_TASKS
    if policy.isolation in (Isolation.SAME_USER, Isolation.NONE):
        # The kernel counts all of a user's tasks, and this user has others, which come and go.
        processes = psutil.process_iter(["uids", "num_threads"])
        own = [process.info for process in processes if process.info["uids"]]
        tasks = 4 * MAX_TASKS + sum(
            info["num_threads"] or 0 for info in own if info["uids"].real == os.getuid()
        )

    inherited_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_DATA: inherited_bytes + policy.memory_bytes,
        resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_NPROC: tasks,
    }
    for kind, limit in limits.items():
        _, ceiling = resource.getrlimit(kind)
        limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(kind, (limit, limit))

    # When the host runs out of memory, the kernel should kill a job and not the worker.
    Path("/proc/self/oom_score_adj").write_text("1000")


def _move_into(scratch: Path) -> None:
    os.chdir(scratch)
    os.environ.update(HOME=str(scratch), TMPDIR=str(scratch), TRITON_CACHE_DIR=str(scratch / "triton-cache"))
    tempfile.tempdir = str(scratch)


def _host_rules(readable: list[Path], devices: list[Path], hidden: list[Path]) -> landlock.Ruleset:
    """Made on the host's tree, where links resolve as the operator sees them. A rule follows its inode."""
    files = landlock.Ruleset()
    for path in {path.resolve() for path in readable}:
        files.allow_reading(path, hidden)
    for path in devices:
        files.allow(path, landlock.READ_WRITE)
    return files


def _allow_own_files(files: landlock.Ruleset, scratch: Path) -> None:
    for path in paths.proc_entries():
        files.allow(path, landlock.READ)

    # The descriptor stays open because procfs would otherwise forget the inode that the rule is on.
    os.open("/proc/self", os.O_PATH)
    files.allow(Path("/proc/self"), landlock.READ_WRITE)
    files.allow(scratch, landlock.OWN)


def _allow_profiling(files: landlock.Ruleset, scratch: Path) -> None:
    """This /proc shows only the job's own processes, and the package's parent holds only what was bound."""
    files.allow(Path("/proc"), landlock.READ_WRITE)
    files.allow(paths.PACKAGE.parent, landlock.Access.READ_DIR)
    files.allow(scratch, landlock.Access.MAKE_FIFO)


def _become(user: int, scratch: Path) -> None:
    os.chown(scratch, user, user)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    libc.own_proc_entries()
