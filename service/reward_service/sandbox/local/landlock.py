"""Landlock rulesets: a process may read the given paths, use one scratch folder, and nothing else."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

# Not /dev/zero, whose shared mappings are memory that no limit sees.
DEVICES = ("/dev/null", "/dev/random", "/dev/urandom")


def abi() -> int:
    """Raises OSError, with the reason, where there is no Landlock."""
    import py_landlock  # A Linux-only dependency.

    try:
        return int(py_landlock.get_abi_version())
    except py_landlock.LandlockError as error:
        raise OSError(str(error)) from None


def ruleset(readable: Iterable[Path], hidden: Sequence[Path], scratch: Path | None) -> int:
    """A descriptor for `kernel.enter_landlock`."""
    from py_landlock import ABIVersion, AccessFs, PathBeneathAttr, RulesetAttr, add_rule, create_ruleset
    from py_landlock.abi import get_supported_fs, get_supported_net, get_supported_scope

    version = ABIVersion(abi())
    known = get_supported_fs(version)
    rules = create_ruleset(RulesetAttr(known, get_supported_net(version), get_supported_scope(version)))

    def allow(path: str | Path, rights: AccessFs) -> None:
        try:
            target = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            return  # What we cannot reach, a program cannot either.
        try:
            add_rule(rules, PathBeneathAttr(rights & known, target))
        finally:
            os.close(target)

    change = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE
    for path in {path.resolve() for path in readable}:
        if path.is_dir():
            allow(path, AccessFs.READ_DIR)
        for part in _without(path, hidden):
            allow(part, AccessFs.READ_FILE | AccessFs.EXECUTE)
    for device in DEVICES:
        allow(device, change if device == "/dev/null" else AccessFs.READ_FILE)
    if scratch:
        make = AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.REFER
        allow(scratch, change | make | AccessFs.READ_DIR | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR)
    return rules


def _without(path: Path, hidden: Sequence[Path]) -> Iterator[Path]:
    """Yield paths that cover all of `path` but the hidden ones, since Landlock can only allow."""
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path not in hidden:
        for entry in path.iterdir():
            if not entry.is_symlink():
                yield from _without(entry, hidden)
