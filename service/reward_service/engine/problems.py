"""A worker's prepared problems: each is read once, and kept for the completions that follow."""

import marshal
import pickle
import sys
import threading
from collections.abc import Hashable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

from cachetools import LRUCache

from reward_service.core.contract import Group, NotInstalled, Score
from reward_service.core.errors import BadReferenceError, NotInstalledError
from reward_service.core.logs import log
from reward_service.core.reasons import Reason
from reward_service.core.recipes import Entry
from reward_service.core.scheduling import Scheduler, use_scheduler
from reward_service.engine.plan import PackedColumns, size_of
from reward_service.engine.shared_store import shared_store
from reward_service.engine.spool import Spool

_MAX_BYTES = 64 << 20
_SHARED_FROM_BYTES = 256 << 10
# What a problem takes in memory for each byte of its columns, and beside them, roughly.
_BYTES_PER_PACKED_BYTE = 4
_BYTES_PER_PROBLEM = 32 << 10

# Each problem with its size. The largest counts as filling the store, so the latest is always kept.
_problems: LRUCache[Hashable, tuple[Any, int]] = LRUCache(_MAX_BYTES, getsizeof=lambda kept: kept[1])
_lock = threading.Lock()


def prepared_problem(entry: Entry, spool: Spool, columns: PackedColumns, digest: bytes) -> Any:
    """Return what the entry's function takes for these columns, or the null Score of all their completions.

    A problem that holds much more than its columns do, such as unpacked tests, says so in `__sizeof__`.
    """
    prepare = entry.reward.prepare
    key = (prepare, entry.params_key if prepare else None, digest)
    with _lock:
        kept = _problems.get(key)
    if kept is None:
        problem = _shared_problem(entry, spool, columns, digest)
        size = _BYTES_PER_PROBLEM + max(_BYTES_PER_PACKED_BYTE * size_of(columns), sys.getsizeof(problem))
        with _lock:
            kept = _problems[key] = problem, min(size, _MAX_BYTES)
    return kept[0]


def _shared_problem(entry: Entry, spool: Spool, columns: PackedColumns, digest: bytes) -> Any:
    """Return the prepared problem. One worker prepares a large one, and the others wait for its copy."""
    reward, store = entry.reward, shared_store()
    # Only a reward with a version promises that its problem depends on nothing but its columns.
    if not (store and reward.prepare and reward.version and size_of(columns) >= _SHARED_FROM_BYTES):
        return prepare_problem(entry, _group(spool, columns))
    key = sha256(ascii((reward.name, entry.params_key, digest)).encode()).digest()
    with store.turn_for(key):
        if (pickled := store.get(key)) is None:
            problem = prepare_problem(entry, _group(spool, columns))
            # A problem that holds a closure or a connection stays this worker's own.
            with suppress(pickle.PicklingError, AttributeError, TypeError, RecursionError):
                store.put(key, pickle.dumps(problem, pickle.HIGHEST_PROTOCOL))
            return problem
    return pickle.loads(pickled)


def _group(spool: Spool, columns: PackedColumns) -> Group:
    return Group(marshal.loads(columns if isinstance(columns, bytes) else spool.read(columns)))


def prepare_problem(entry: Entry, group: Group) -> Any:
    if entry.reward.prepare is None:
        return group
    try:
        # Each worker prepares for itself, so the steps of this are not shared.
        with use_scheduler(Scheduler()):
            problem = entry.reward.prepare(group, entry.params)
    except NotInstalledError as error:
        _warn_once(str(error))
        return Score(None, Reason.BAD_REFERENCE, NotInstalled(error=str(error)))
    except BadReferenceError as error:
        return Score.null(Reason.BAD_REFERENCE, error=str(error), **error.details)
    return Score.null(Reason.NOT_APPLICABLE) if problem is None else problem


@cache
def _warn_once(cause: str) -> None:
    log.warning("some rows are null, since this server lacks what they need", cause=cause)
