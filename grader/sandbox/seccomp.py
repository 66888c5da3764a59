"""seccomp: the system calls that Python, the compilers and CUDA need, and no others."""

import errno
import fcntl
import os
import socket

_ALLOWED = """
    read write readv writev pread64 pwrite64 lseek sendfile copy_file_range close close_range
    open openat creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 readlink readlinkat getcwd chdir fchdir umask flock fsync fdatasync ftruncate
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 fadvise64
    dup dup2 dup3 pipe pipe2 fcntl ioctl
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    brk mmap munmap mremap mprotect madvise msync mincore membarrier get_mempolicy set_mempolicy mbind
    clone fork vfork execve exit exit_group wait4 waitid kill tgkill
    futex set_robust_list set_tid_address rseq arch_prctl prctl
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait rt_sigpending sigaltstack
    restart_syscall pause alarm setitimer getitimer nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit prlimit64
    sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_getscheduler
    sched_get_priority_min sched_get_priority_max getpriority getcpu
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getgroups getresuid getresgid
    uname sysinfo getrandom
    socket socketpair bind listen getsockname getsockopt setsockopt shutdown
    sendto recvfrom sendmsg recvmsg
"""

# Nsight Compute's processes talk through named pipes and a Unix socket. Landlock allows no other node.
_FOR_PROFILING = "mknodat accept accept4 getpeername timerfd_create timerfd_settime"

# Landlock does not govern these, and the linker and shutil call them. They succeed and do nothing.
_IGNORED = "chmod fchmod fchmodat utimensat"

_INT = 0xFFFF_FFFF
_SOCKET_TYPE = 0xF
_NAMESPACE_FLAGS = (1 << 17, 1 << 25, 1 << 26, 1 << 27, 1 << 28, 1 << 29, 1 << 30)
_PR_SET_PDEATHSIG = 1
_F_SETOWN_EX = 15
_FIOSETOWN, _SIOCSPGRP, _FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR = 0x8901, 0x8902, 0x40086602, 0x401C5820


def enforce(profiling: bool) -> None:
    """`profiling` is only for a job whose namespaces hold no socket and no process but its own."""
    # Imported here so that a host without libseccomp fails the self-test with a reason.
    import pyseccomp as seccomp

    def equals(index: int, value: int, mask: int = _INT) -> object:
        return seccomp.Arg(index, seccomp.MASKED_EQ, mask, value)

    def differs(index: int, value: int) -> object:
        return seccomp.Arg(index, seccomp.NE, value)

    refused: list[tuple[str, *tuple[object, ...]]] = [
        # CUDA fails without a Unix socket. A datagram one could send to an address without connecting.
        *((name, differs(0, socket.AF_UNIX)) for name in ("socket", "socketpair")),
        *(
            (name, equals(1, kind, _SOCKET_TYPE))
            for name in ("socket", "socketpair")
            for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW)
        ),
        # No other process may be limited or moved, or signalled by way of SIGIO.
        *((name, differs(0, 0)) for name in ("prlimit64", "sched_setaffinity")),
        *(("fcntl", equals(1, command)) for command in (fcntl.F_SETOWN, _F_SETOWN_EX, fcntl.F_SETLEASE)),
        *(("ioctl", equals(1, request)) for request in (_FIOSETOWN, _SIOCSPGRP)),
        *(("ioctl", equals(1, request)) for request in (_FS_IOC_SETFLAGS, _FS_IOC_FSSETXATTR)),
        *(("clone", equals(0, flag, flag)) for flag in _NAMESPACE_FLAGS),
        ("prctl", equals(0, _PR_SET_PDEATHSIG)),
        # Before its version 3, Landlock lets a file be truncated by opening it for reading.
        ("open", equals(1, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)),
        ("openat", equals(2, os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE)),
    ]
    if not profiling:
        refused += [("connect",), *((name, differs(0, os.getpid())) for name in ("kill", "tgkill"))]

    arguments = seccomp.SyscallFilter(seccomp.ALLOW)
    for name, *conditions in refused:
        arguments.add_rule(seccomp.ERRNO(errno.EPERM), name, *conditions)

    # ENOSYS makes the C library fall back from a newer call, such as clone3, to one that can be filtered.
    # setsid and setpgid are missing on purpose: the keeper kills the job by its process group.
    names = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
    for name in (*_ALLOWED.split(), "connect", *(_FOR_PROFILING.split() if profiling else ())):
        names.add_rule(seccomp.ALLOW, name)
    for name in _IGNORED.split():
        names.add_rule(seccomp.ERRNO(0), name)

    arguments.load()
    names.load()
