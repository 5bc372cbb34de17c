"""The version of the service, and the hash of all that decides its verdicts."""

import os
import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version as package_version
from pathlib import Path

_DECIDING_FOLDERS = ("core", "engine", "rewards", "sandbox")
_DECIDING_PACKAGES = (
    "jsonschema-rs",
    "lark",
    "latex2sympy2_extended",
    "lemminflect",
    "math-verify",
    "mpmath",
    "pint",
    "py3langid",
    "regex",
    "syllapy",
    "pyyaml",
    "sympy",
)
_SHOWN_HASH_CHARS = 12


@cache
def source_hash() -> str:
    """Return a hash of the deciding source and libraries. It is in every cache key."""
    package = Path(__file__).parents[1]
    digest = sha256(ascii([sys.version_info[:2], *map(package_version, _DECIDING_PACKAGES)]).encode())
    for folder in _DECIDING_FOLDERS:
        for place, folders, names in os.walk(package / folder):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for path in (os.path.join(place, name) for name in sorted(names)):
                with open(path, "rb") as file:
                    digest.update(f"{path.removeprefix(str(package))}\0".encode() + file.read())
    return digest.hexdigest()


@cache
def version() -> str:
    """Return the release and the hash, as in `0.2.0+3f9a1c0b7d2e`."""
    return f"{package_version('reward-service')}+{source_hash()[:_SHOWN_HASH_CHARS]}"
