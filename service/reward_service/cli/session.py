"""What every file command does first: start a scorer and read the files."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from reward_service.cli.terminal import plain, progress, stderr
from reward_service.datasets.batches import BatchScorer, Details, ScoredGroup, open_scorers
from reward_service.datasets.columns import columns_of
from reward_service.datasets.layout import RecordLayout, Row
from reward_service.datasets.readers import read_records
from reward_service.datasets.records import FileError, Record, format_of
from reward_service.datasets.store import Store
from reward_service.engine.body import allow_long_integers


@contextmanager
def open_file(
    files: Sequence[Path],
    rewards: str,
    url: str | None,
    gold_column: str | None,
    prompt_column: str | None,
    completion_column: str | None = None,
    *,
    with_completions: bool = True,
    by: str | None = None,
) -> Iterator[tuple[BatchScorer, Store]]:
    with open_session([rewards], url, gold_column) as (scorers, store):
        layout = layout_for(scorers, prompt_column, completion_column, by=by)
        load(store, files, layout, partial(layout.read, with_completions=with_completions))
        check_gold_column(scorers[0], store, gold_column)
        yield scorers[0], store


@contextmanager
def open_session(
    recipes: Sequence[str], url: str | None, gold_column: str | None
) -> Iterator[tuple[list[BatchScorer], Store]]:
    allow_long_integers()
    with _sigterm_as_interrupt(), open_scorers(recipes, url, gold_column) as scorers, Store() as store:
        yield scorers, store


def layout_for(
    scorers: Sequence[BatchScorer],
    prompt_column: str | None,
    completion_column: str | None,
    *,
    by: str | None = None,
    unread: str | None = None,
) -> RecordLayout:
    """Return the layout for these scorers' recipes. No reward sees the column `unread`."""
    descriptions = [scorer.description for scorer in scorers]
    entries = (entry for each in descriptions for route in each["routes"].values() for entry in route)
    return RecordLayout(
        [scorer.routes for scorer in scorers],
        columns=(column for each in descriptions for column in each["columns"] if column != unread),
        gold_columns=filter(None, (entry["params"].get("column") for entry in entries)),
        max_completion_bytes=scorers[0].limits["completion_bytes"],
        completion_column=completion_column,
        prompt_column=prompt_column,
        by=by,
    )


def load(
    store: Store, files: Sequence[Path], layout: RecordLayout, read: Callable[[Path, Record], tuple[Row, Any]]
) -> None:
    """Put the files' rows in the store, and report their bad lines."""
    with progress() as bar:
        task = bar.add_task("Reading", total=None)
        for file in files:
            records = bar.track(read_records(file, layout.known_columns, layout.gold_columns), task_id=task)
            store.load(file, str(file) if len(files) > 1 else "", records, partial(read, file))
    messages = (
        f"{file}, {'row' if format_of(file) == 'parquet' else 'line'} {bad.line}: {bad.problem}"
        for file, bad in store.bad_lines()
    )
    if not store.rows:
        first = next(messages, None)
        empty = f"{files[0]}: the file has no rows."
        raise FileError(plain(f"No row can be used. {first}" if first else empty))
    for message in messages:
        stderr.print(plain(f"Skipped {message}"), soft_wrap=True)


def scored_groups(scorer: BatchScorer, store: Store, details: Details = False) -> Iterator[ScoredGroup]:
    """Yield the store's scored groups, under a progress bar."""
    with progress() as bar:
        task = bar.add_task("Scoring", total=store.completions)
        for scored in scorer.score(store, details=details):
            bar.advance(task, len(scored.total))
            yield scored


def title_of(files: Sequence[Path]) -> str:
    return files[0].name if len(files) == 1 else f"{files[0].name} to {files[-1].name} ({len(files):,} files)"


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM then unwinds as Ctrl-C does, and leaves no partial file or worker."""
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, handler)


def check_gold_column(scorer: BatchScorer, store: Store, gold_column: str | None) -> None:
    graders = [choice for choice in scorer.recipe if choice.correctness]
    if not graders or not all(choice.columns for choice in graders):
        return
    entries = (entry for route in scorer.description["routes"].values() for entry in route)
    named = [entry["params"].get("column") for entry in entries]
    wanted = [gold_column] if gold_column else named + [name for choice in graders for name in choice.columns]
    if not store.read_columns.keys() & wanted:
        missing = f'column "{gold_column}"' if gold_column else f"gold or tests for {graders[0].name}"
        fix = "Name yours with --gold-column, or try --rewards auto."
        raise FileError(
            plain(f"{title_of(store.files)} has no {missing}. {columns_of(store.file_columns)} {fix}")
        )
