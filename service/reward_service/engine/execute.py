"""Step 2 of 3: call the rewards on a job's rows. Runs in a worker."""

import asyncio
import json
import marshal
import math
import pickle
import time
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from reward_service.core.completion import Completion
from reward_service.core.contract import NotInstalled, Referral, Score
from reward_service.core.errors import BadReferenceError, BadRequestError
from reward_service.core.logs import error_fields, log
from reward_service.core.measures import Measure, take_measures
from reward_service.core.reasons import NULL_REASONS, Reason
from reward_service.core.recipes import Entry
from reward_service.core.registry import Reward
from reward_service.engine.plan import Ask, JobRow, ProblemRef, RequestOptions
from reward_service.engine.problems import prepared_problem
from reward_service.engine.request import load_recipe
from reward_service.engine.spool import Span, Spool
from reward_service.sandbox.interface import ProviderError

# After this long a job hands its worker back, so that slow rows cannot keep other requests waiting.
TIME_SLICE_SECONDS = 0.1

_BRIEF_CHARS = 300

# The gold and the answer of a score's details, if it has either.
Brief = tuple[str | None, str | None] | None
# What the cache keeps: a score, its reason and its brief. Nulls are never kept.
CachedVerdict = tuple[float, str, Brief]
# A cell, its score, its reason and its details.
FilledCell = tuple[int, float | None, str, Any]


class Share(NamedTuple):
    """The part of a job to do now."""

    job: Span
    rows: range
    # One cell alone, or None for all of those rows'.
    cell: int | None = None

    def read(self, spool: Spool) -> list[JobRow]:
        rows: list[JobRow] = marshal.loads(spool.read(self.job))[self.rows.start : self.rows.stop]
        if self.cell is None:
            return rows
        return [(fields, [ask for ask in asks if ask[0] == self.cell]) for fields, asks in rows]

    def cell_by_cell(self, spool: Spool) -> Iterator["Share"]:
        for row, (_, asks) in zip(self.rows, self.read(spool), strict=True):
            yield from (Share(self.job, range(row, row + 1), cell) for cell, _, _ in asks)


class Progress(NamedTuple):
    # A pickled list[FilledCell], which the front process passes on unread.
    cells: bytes
    verdicts: dict[bytes, CachedVerdict]
    seconds_by_reward: dict[str, float]
    rows_done: int
    # Jobs for the network executor, in the spool, each with its cache keys.
    referrals: list[tuple[Span, list[bytes]]]
    measures: list[Measure]


def execute_job(spool: Spool, options: RequestOptions, share: Share, known: Container[bytes]) -> Progress:
    """Score the share's rows until the time slice ends. `known` are the keys that the cache has answered."""
    sheet = _JobResults(spool, options)
    rows_done = 0
    started = clock = time.perf_counter()
    for fields, asks in share.read(spool):
        completion = Completion(*fields)
        for ask in asks:
            if ask[1] not in known:
                entry = sheet.entries[ask[2][0]]
                try:
                    result = sheet.call(entry, completion, ask[2])
                    score = result if type(result) is Referral else _checked(entry.reward, result)
                except Exception as error:
                    score = _failure(entry.reward, error)
                before, clock = clock, time.perf_counter()
                sheet.record(entry, ask, score, clock - before)
        rows_done += 1
        if clock - started > TIME_SLICE_SECONDS:
            break
    return sheet.progress(rows_done)


async def execute_async_job(
    spool: Spool, options: RequestOptions, share: Share, known: Container[bytes]
) -> Progress:
    """Score the share's rows with async rewards, or its referrals, all at the same time."""
    sheet = _JobResults(spool, options)

    async def answer(subject: Completion | Referral, ask: Ask) -> None:
        entry, started = sheet.entries[ask[2][0]], time.perf_counter()
        try:
            if isinstance(subject, Referral):
                result = subject.function(*subject.args)
            else:
                result = sheet.call(entry, subject, ask[2])
            score = result if isinstance(result, Score) else _checked(entry.reward, await result)
        # An exit would end the worker, and with it the rows of all other requests.
        except (Exception, SystemExit) as error:
            score = _failure(entry.reward, error)
        sheet.record(entry, ask, score, time.perf_counter() - started)

    rows = [(_subject(fields), asks) for fields, asks in share.read(spool)]
    await asyncio.gather(*(answer(row, ask) for row, asks in rows for ask in asks if ask[1] not in known))
    return sheet.progress(len(rows))


def _subject(fields: tuple[Any, ...]) -> Completion | Referral:
    """Return a row's completion, or the referral whose pickle stands in the place of its text."""
    subject: Completion | Referral = (
        pickle.loads(fields[0]) if type(fields[0]) is bytes else Completion(*fields)
    )
    return subject


def fill_job(spool: Spool, share: Share, score: Score) -> bytes:
    """Return the share's cells with this one score, without calling a reward."""
    cells = [cell for _, asks in share.read(spool) for cell, _, _ in asks]
    return pickle.dumps([(cell, score.value, str(score.reason), None) for cell in cells])


class _JobResults:
    """The problems and the results of one call of a worker."""

    def __init__(self, spool: Spool, options: RequestOptions) -> None:
        self.entries = load_recipe(spool.read(options.recipe)).entries
        self._spool, self._details = spool, options.details
        # The latest problem of each entry: a group's rows follow each other.
        self._latest: dict[int, tuple[bytes, Any]] = {}
        self._cells: list[FilledCell] = []
        self._verdicts: dict[bytes, CachedVerdict] = {}
        self._referrals: list[tuple[Span, list[bytes]]] = []
        self._seconds: dict[str, float] = defaultdict(float)

    def call(self, entry: Entry, completion: Completion, ref: ProblemRef) -> Any:
        """Return what the reward's function does, or the problem's null without calling it."""
        number, columns, digest = ref
        latest = self._latest.get(number)
        if latest is None or latest[0] != digest:
            latest = self._latest[number] = digest, prepared_problem(entry, self._spool, columns, digest)
        problem = latest[1]
        return (
            problem
            if isinstance(problem, Score)
            else entry.reward.function(completion, problem, entry.params)
        )

    def record(self, entry: Entry, ask: Ask, score: Score | Referral, seconds: float) -> None:
        cell, key, _ = ask
        self._seconds[entry.reward.name] += seconds
        if isinstance(score, Referral):
            row: JobRow = (pickle.dumps(score),), [ask]
            self._referrals.append((self._spool.append(marshal.dumps([row])), [key] if key else []))
            return
        value, reason, details = score
        brief = _brief(details) if entry.reward.correctness else None
        if not isinstance(details, NotInstalled):
            wanted = self._details
            details = _as_json(details) if wanted is True else brief_details(brief if wanted else None)
        self._cells.append((cell, value, str(reason), details))
        if key and value is not None:
            self._verdicts[key] = (value, str(reason), brief)

    def progress(self, rows_done: int) -> Progress:
        cells, seconds = pickle.dumps(self._cells), dict(self._seconds)
        return Progress(cells, self._verdicts, seconds, rows_done, self._referrals, take_measures())


def _checked(reward: Reward, result: Any) -> Score:
    """Return a function's result as a Score. A plug-in's slip must be a null, not a NaN in the loss."""
    if not isinstance(result, Score):
        result = _plain_score(reward, result)
    value, reason, details = result
    if reason not in reward.all_reasons:
        raise ValueError(f"the reason {reason!r} is not among those that the reward declares")
    if (value is None) != (reason in NULL_REASONS) or not math.isfinite(value or 0):
        raise ValueError(f"the score {value} does not go with the reason {reason}")
    return result if value is None or type(value) is float else Score(float(value), reason, details)


def _plain_score(reward: Reward, value: Any) -> Score:
    if value is None:
        return Score.null(Reason.NOT_APPLICABLE)
    if not hasattr(value, "__float__"):
        raise TypeError(f"a reward returns a Score, a number or None, not {type(value).__name__}")
    if reward.correctness:
        return Score(value, Reason.CORRECT if value >= 1 else Reason.WRONG_ANSWER)
    return Score(value)


def _failure(reward: Reward, error: BaseException) -> Score:
    if isinstance(error, BadRequestError):
        raise error
    if isinstance(error, BadReferenceError):
        return Score.null(Reason.BAD_REFERENCE, error=str(error), **error.details)
    log.error("reward failed", reward=reward.name, **error_fields(error))
    reason = Reason.PROVIDER_ERROR if isinstance(error, ProviderError) else Reason.INTERNAL_ERROR
    return Score.null(reason, error=f"{type(error).__name__}: {error}"[:500])


def _brief(details: object) -> Brief:
    if not isinstance(details, dict) or not ("gold" in details or "answer" in details):
        return None
    gold, answer = details.get("gold"), details.get("answer")
    return (
        None if gold is None else str(gold)[:_BRIEF_CHARS],
        None if answer is None else str(answer)[:_BRIEF_CHARS],
    )


def brief_details(brief: Brief) -> dict[str, str | None] | None:
    return {"gold": brief[0], "answer": brief[1]} if brief else None


def _as_json(details: object) -> Any:
    """Return details as JSON's types, so that nothing which a plug-in puts there can fail the batch."""
    try:
        return json.loads(json.dumps(details, default=str, skipkeys=True), parse_constant=str)
    except (ValueError, RecursionError) as error:
        return {"error": f"The details are not JSON: {error}"}
