"""Keeps what may be a secret out of a results folder, which has to be safe to share."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

#: Stands for a value that is not written down.
HIDDEN = "(hidden)"
_SECRET_NAME = re.compile(
    r"(?i)secret|token|passw|passphrase|credential|apikey"
    r"|(^|_)(key|auth|authentication|authorization|pass|pwd|pw|creds?|cookie|jwt)(_|\d*$)"
)
#: The words that the runtimes' settings are made of.
_WORDS = """
    true false yes no on off y n t f default auto none all verbose enable disable enabled disabled inf
    static dynamic guided monotonic nonmonotonic active passive lazy eager mandatory throughput turnaround
    close spread master primary threads cores sockets ll_caches numa_domains compact scatter balanced
    granularity fine core thread host nvidia radeon gpu cpu nic numa block round robin user
    rc ud dc sm mm shm self tcp ib cma knem xpmem posix sysv cuda rocm copy ipc gdr mlx x rndv get put zcopy
    hybrid software hardware native swap big little endian b k m g kb mb gb
"""
_PLAIN_WORDS = frozenset(_WORDS.replace("_", " ").split())
_LONGEST_NUMBER = 12


def is_secret(name: str) -> bool:
    return name not in ("PWD", "OLDPWD") and bool(_SECRET_NAME.search(name))


def recordable(value: str) -> str:
    """A value from the user's shell as it may be written down: as it is, if it can only be a setting.

    Any other gets a mark that shows a change, and is too short to give the value away.
    """
    words, numbers = re.findall(r"[^\W\d_]+", value.lower()), re.findall(r"\d+", value)
    if _PLAIN_WORDS.issuperset(words) and all(len(number) <= _LONGEST_NUMBER for number in numbers):
        return value
    return f"{HIDDEN[:-1]} {hashlib.sha256(value.encode(errors='replace')).hexdigest()[:4]})"


def is_hidden(value: str) -> bool:
    return value.startswith(HIDDEN[:-1])


def without_secrets(data: Any) -> Any:
    """Plain data, with the secrets in each of its mappings of variables hidden."""
    if isinstance(data, list):
        return [without_secrets(each) for each in data]
    if not isinstance(data, dict):
        return data
    return {
        key: hide_secrets(value)
        if key.endswith("env") and isinstance(value, dict)
        else without_secrets(value)
        for key, value in data.items()
    }


def hide_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: HIDDEN if is_secret(name) else value for name, value in variables.items()}
