"""Compiled kernels, kept in the worker's memory for their author's next submissions.

Trust boundary: an entry is made by a compiler's sandbox from the request that is its key, never by a runner.
That sandbox has read IR that the author chose, so no one else gets the entry. The judge never opens it.
"""

import hashlib
import threading

from cachetools import LRUCache

from grader.protocol import Compile

MAX_CACHE_BYTES = 16 << 20


class CompileCache:
    def __init__(self, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._archives: LRUCache[tuple[str, bytes], bytes] = LRUCache(max_bytes, getsizeof=len)
        self._lock = threading.Lock()

    def get(self, author: str, request: Compile) -> bytes | None:
        with self._lock:
            return self._archives.get((author, _digest(request)))

    def put(self, author: str, request: Compile, archive: bytes) -> None:
        with self._lock:
            self._archives[author, _digest(request)] = archive


def _digest(request: Compile) -> bytes:
    return hashlib.sha256(request.model_dump_json().encode()).digest()
