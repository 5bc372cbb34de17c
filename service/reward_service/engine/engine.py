"""The one scoring path, which the server, its adapters, the commands and `Scorer` all share."""

import asyncio
import json
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import reduce
from typing import Any, Self, TypeVar

from reward_service.core.errors import UnavailableError
from reward_service.core.registry import ExecutorName
from reward_service.core.settings import Settings, use_settings
from reward_service.engine import metrics
from reward_service.engine.admission import Admission, Ticket
from reward_service.engine.assemble import assemble
from reward_service.engine.body import decode_json, encode_json
from reward_service.engine.cache import VerdictCache
from reward_service.engine.dispatch import Dispatch
from reward_service.engine.executors.executor import Executor, executor_specs
from reward_service.engine.executors.slot import WorkerDiedError, WorkerStartError
from reward_service.engine.executors.zygote import Zygote
from reward_service.engine.micro_batches import MicroBatcher, note_pace
from reward_service.engine.plan import Plan, plan_batch, plan_request
from reward_service.engine.request import Batch, read_batch
from reward_service.engine.slices import Slice, Whole, slices_of
from reward_service.engine.spool import Span, Spool, end_of, length_of
from reward_service.engine.stored_columns import names_stored_columns
from reward_service.sandbox.selection import check_provider

T = TypeVar("T")

# Up to these sizes a step costs the front process no more than sending it to a worker would.
_INLINE_BODY_BYTES = 16 << 10
_INLINE_ROWS = 32
_LINGER_POLL_SECONDS = 0.1
# The message with which the server cancels a request whose client has left.
HUNG_UP = "hung up"


class Engine:
    """Use as `async with Engine(settings, zygote) as engine`, which closes the zygote too.

    Only an engine that `owns_process` loads plug-ins there, to plan and assemble small requests itself.
    """

    def __init__(self, settings: Settings, zygote: Zygote, *, owns_process: bool = False) -> None:
        self.settings, self._zygote, self._owns_process = settings, zygote, owns_process
        specs = executor_specs(settings)
        self.executors = {name: Executor(spec, zygote) for name, spec in specs.items()}
        self.admission = Admission(settings, specs)
        self._cache = VerdictCache(settings)
        self._micro_batcher = MicroBatcher(self._score_together)

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, self._zygote.close)
            for executor in self.executors.values():
                stack.push_async_callback(executor.close)
            await self._cache.open()
            stack.push_async_callback(self._cache.close)
            for executor in self.executors.values():
                await executor.open()
            if self.settings.sandbox != "local":
                await self.call("sandbox", check_provider)
            self._exit_stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exit_stack.aclose()

    async def score(self, request: object) -> dict[str, Any]:
        """Return what POST /score does, for callers that hold the request as Python objects."""
        try:
            with use_settings(self.settings):
                body = encode_json(request)
        except ValueError:
            # An integer has more digits than the caller's process allows.
            body = await self.call("cpu", encode_json, request)
        with self.admission.admit(len(body)) as ticket, Spool() as spool:
            ticket.hold_bytes(len(body))
            span = spool.append(body)
            response: dict[str, Any] = json.loads(await self.score_spooled(spool, ticket, span))
        return response

    async def score_spooled(self, spool: Spool, ticket: Ticket, body: Span) -> bytes:
        """Score the request body that ends the spool, and return the response's JSON."""
        with use_settings(self.settings):
            if self._is_inline(body) and not names_stored_columns(content := spool.read(body)):
                batch = read_batch(decode_json(content))
                response = await self._micro_batcher.score(batch)
                return response or (await self._score_batches(spool, ticket, [batch]))[0]
            started = time.perf_counter()
            plan = await self._plan(spool, body)
            responses, _ = await self._run(spool, ticket, plan, [plan.groups], started, body)
            return responses[0]

    async def call(self, executor: ExecutorName, function: Callable[..., T], *args: Any) -> T:
        """Call a module-level function in a worker of this executor, taking turns with other requests."""
        async with self.executors[executor].slot() as slot:
            for _ in range(2):
                with suppress(WorkerDiedError, WorkerStartError):
                    return await slot.call(function, *args)
        raise UnavailableError("Two workers died on this request. Retry, or send a smaller batch.")

    async def read(self, function: Callable[..., T], spool: Spool, body: Span, *args: Any) -> T:
        """Return `function(spool, body, *args)`, which decodes the body: in a worker, unless it is tiny."""
        if self._is_inline(body):
            return function(spool, body, *args)
        return await self.call("cpu", function, spool, body, *args)

    def _is_inline(self, body: Span) -> bool:
        return self._owns_process and length_of(body) <= _INLINE_BODY_BYTES

    async def _score_together(self, batches: list[Batch]) -> list[bytes]:
        with Ticket(self.admission) as ticket, Spool() as spool:
            return await self._score_batches(spool, ticket, batches)

    async def _score_batches(self, spool: Spool, ticket: Ticket, batches: list[Batch]) -> list[bytes]:
        """Plan small batches in this process, as one, and return each one's response."""
        started, before = time.perf_counter(), (0, spool.size)
        whole = batches[0]._replace(groups=[group for batch in batches for group in batch.groups])
        plan = plan_batch(spool, whole, 0, self.executors["cpu"].size)
        sizes = [len(batch.groups) for batch in batches]
        responses, reward_seconds = await self._run(spool, ticket, plan, sizes, started, before)
        note_pace(whole, reward_seconds)
        return responses

    async def _run(
        self, spool: Spool, ticket: Ticket, plan: Plan, request_sizes: list[int], started: float, body: Span
    ) -> tuple[list[bytes], float]:
        """Return the response to each of the plan's requests, and the seconds that its rewards took."""
        # What a prefill has grown it to. The jobs stand in the spool after the body.
        ticket.hold_bytes(max(length_of(body), spool.size - end_of(body)))
        dispatch = Dispatch(self.executors, spool, plan, self._cache, ticket)
        with suppress(TimeoutError):
            async with asyncio.timeout(started + self.settings.deadline_seconds - time.perf_counter()):
                await self._run_past_hang_up(dispatch)
        results = spool, plan.options, plan.layouts, dispatch.results, dispatch.known, request_sizes
        if self._owns_process and plan.rows + plan.groups <= _INLINE_ROWS * len(request_sizes):
            assembled = assemble(*results)
        else:
            assembled = await self.call("cpu", assemble, *results)
        metrics.count_requests(assembled, time.perf_counter() - started, dispatch.seconds_by_reward)
        return assembled.responses, sum(dispatch.seconds_by_reward.values())

    async def _run_past_hang_up(self, dispatch: Dispatch) -> None:
        """Run the jobs. If the client hangs up, go on for a while, so that its retry finds or joins them."""
        if not dispatch.is_worth_finishing:
            return await dispatch.run()
        work = asyncio.create_task(dispatch.run())
        try:
            await asyncio.shield(work)
        except asyncio.CancelledError as cancel:
            leave_at = time.monotonic() + self.settings.linger_seconds
            while HUNG_UP in cancel.args and not work.done():
                if self.admission.draining or time.monotonic() > leave_at:
                    dispatch.drop_queued_jobs()
                    if not dispatch.is_joined:
                        break
                await asyncio.wait([work], timeout=_LINGER_POLL_SECONDS)
            raise
        finally:
            work.cancel()
            await asyncio.gather(work, return_exceptions=True)

    async def _plan(self, spool: Spool, body: Span) -> Plan:
        workers = self.executors["cpu"].size
        slices = slices_of(spool, body, workers)
        if slices and (plan := await self._plan_slices(spool, slices, workers // len(slices))):
            return plan
        return await self.call("cpu", plan_request, spool, Whole(body), 0, workers)

    async def _plan_slices(self, spool: Spool, slices: list[Slice], workers_each: int) -> Plan | None:
        """Plan the slices in parallel. Return None if any fails: only the whole body gives an exact error."""
        calls = (
            self.call("cpu", plan_request, spool, each, part, workers_each)
            for part, each in enumerate(slices)
        )
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        plans = [outcome for outcome in outcomes if isinstance(outcome, Plan)]
        if len(plans) < len(slices):
            return None
        plan, settings = reduce(Plan.followed_by, plans), self.settings
        fits = (
            max(plan.groups, plan.rows) <= settings.max_completions and plan.chars <= settings.max_body_bytes
        )
        return plan if fits else None
