"""The user ids that root gives to jobs. Two jobs with one id would share its limit on tasks."""

import contextlib
import os
import socket

# Distributions leave this range unassigned.
USERS = range(60_600, 61_100)


class JobUser:
    """An id that no other live job has, unless all are taken.

    It is reserved by a socket's name, so the kernel frees it once every holder has closed it or died.
    """

    def __init__(self) -> None:
        self._reservation = socket.socket(socket.AF_UNIX)

        # Containers do not see each other's names, so they had better not all begin at the same id.
        first = os.getpid() % len(USERS)
        for user in (*USERS[first:], *USERS[:first]):
            self.id = user
            with contextlib.suppress(OSError):
                self._reservation.bind(f"\0kernelgrade-user-{user}")
                break

    def close(self) -> None:
        self._reservation.close()
