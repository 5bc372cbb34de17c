"""The garbage collector of our own processes. A `Scorer`'s caller keeps its own."""

import gc

# Imports and batches make many small containers with no cycles, which the default of 700 would scan often.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_rarely() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def settle_heap() -> None:
    """Call once start-up is over. What it made is never scanned again, so forks keep sharing its pages."""
    gc.freeze()
    collect_rarely()
    gc.enable()
