"""Landlock: the kernel refuses every file that no rule allows."""

import errno
import os
import struct
from collections.abc import Sequence
from enum import IntFlag
from pathlib import Path

from grader.sandbox import libc

# Triton renames files across the folders of its cache, which version 1 always refuses.
MIN_ABI = 2

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_QUERY_VERSION = 1
_RULE_PATH_BENEATH = 1
_TCP_BIND_AND_CONNECT = 0b11
_SCOPE_SOCKETS, _SCOPE_SIGNALS = 1, 2


class Access(IntFlag):
    EXECUTE = 1 << 0
    WRITE_FILE = 1 << 1
    READ_FILE = 1 << 2
    READ_DIR = 1 << 3
    REMOVE_DIR = 1 << 4
    REMOVE_FILE = 1 << 5
    MAKE_DIR = 1 << 7
    MAKE_FILE = 1 << 8
    MAKE_FIFO = 1 << 10
    REFER = 1 << 13
    TRUNCATE = 1 << 14


READ = Access.EXECUTE | Access.READ_FILE | Access.READ_DIR
READ_WRITE = Access.READ_FILE | Access.READ_DIR | Access.WRITE_FILE | Access.TRUNCATE
OWN = Access(sum(Access)) & ~Access.MAKE_FIFO

_ON_FILES = Access.EXECUTE | Access.WRITE_FILE | Access.READ_FILE | Access.TRUNCATE


def abi() -> int:
    """The kernel's version of Landlock, or 0 without it."""
    try:
        return libc.call("syscall", _CREATE_RULESET, None, 0, _QUERY_VERSION)
    except OSError:
        return 0


def _create_ruleset(files: int, network: int, scope: int) -> int:
    attributes = struct.pack("QQQ", files, network, scope)
    return libc.call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


class Ruleset:
    def __init__(self) -> None:
        version = abi()
        if version < MIN_ABI:
            raise OSError(f"Landlock version {MIN_ABI} (Linux 5.19) is needed, and this kernel has {version}")

        self._handled = (1 << (15 if version >= 3 else 14)) - 1
        network = _TCP_BIND_AND_CONNECT if version >= 4 else 0
        scope = _SCOPE_SOCKETS | _SCOPE_SIGNALS if version >= 6 else 0
        try:
            self._descriptor = _create_ruleset(self._handled, network, scope)
        except OSError as error:
            # RHEL 9.7 reports version 6 without its scope for signals. seccomp refuses them on every host.
            if error.errno != errno.EINVAL:
                raise
            self._descriptor = _create_ruleset(self._handled, network, scope & ~_SCOPE_SIGNALS)

    def allow(self, path: Path, access: Access) -> None:
        if not path.is_dir():
            access &= _ON_FILES

        descriptor = os.open(path, os.O_PATH)
        try:
            rule = struct.pack("=Qi", access & self._handled, descriptor)
            libc.call("syscall", _ADD_RULE, self._descriptor, _RULE_PATH_BENEATH, rule, 0)
        finally:
            os.close(descriptor)

    def allow_reading(self, path: Path, hidden: Sequence[Path]) -> None:
        """Landlock cannot deny, so a folder with something hidden in it is allowed child by child.

        All paths must be resolved. A link gets no rule, because its target may be hidden.
        """
        if path in hidden or path.is_symlink():
            return

        if not any(secret.is_relative_to(path) for secret in hidden):
            self.allow(path, READ)
            return

        # Python lists a folder before it imports from it.
        self.allow(path, Access.READ_DIR)
        for child in path.iterdir():
            self.allow_reading(child, hidden)

    def enforce(self) -> None:
        libc.call("syscall", _RESTRICT_SELF, self._descriptor, 0)
        os.close(self._descriptor)
