"""Hashing passwords with argon2id."""

import secrets
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

# The library's default of 64 MB a hash would be a third of the web process's memory.
_hasher = PasswordHasher(memory_cost=19 * 1024, time_cost=3, parallelism=1)

# Always the same thread, since the allocator keeps that memory for each thread that has once used it.
_hashing = ThreadPoolExecutor(1, "argon2")


def hash_of(password: str) -> str:
    return _hashing.submit(_hasher.hash, _bytes_of(password)).result()


def matches(password_hash: str | None, password: str) -> bool:
    """With no hash it fails, after as long a time, so that the time tells nothing."""
    try:
        _hashing.submit(_hasher.verify, password_hash or _decoy_hash(), _bytes_of(password)).result()
    except VerificationError:
        return False
    return password_hash is not None


def _bytes_of(password: str) -> bytes:
    """Keyboards differ in how they spell an accented letter."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy_hash() -> str:
    return hash_of(secrets.token_hex())
