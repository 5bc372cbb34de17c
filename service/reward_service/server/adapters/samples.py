"""Scoring for trainers that send a prompt, a completion and a label, and take a number but no null."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from fastapi import Request
from pydantic import BaseModel, Field
from starlette.datastructures import QueryParams

from reward_service.core.built_in_recipes import DEFAULT_RECIPE
from reward_service.core.catalog import current_catalog
from reward_service.core.errors import BadRequestError, UnavailableError
from reward_service.core.logs import log
from reward_service.core.marks import prefill_of, reasoning_openers, without_end_tokens
from reward_service.core.reasons import FAULTS, Reason
from reward_service.core.recipes import needs_every_grader
from reward_service.core.schema import RecipeDescription
from reward_service.core.settings import Settings, current_settings
from reward_service.core.validation import refuse_unknown
from reward_service.engine.admission import when_not_busy
from reward_service.engine.body import decode_json, encode_json
from reward_service.engine.describe import describe_recipe
from reward_service.engine.metrics import counter
from reward_service.engine.spool import Span, Spool, end_of
from reward_service.engine.trainer_label import TRAINER_LABEL
from reward_service.server.intake import engine_of, until_hang_up, upload_of
from reward_service.server.openapi import documented_body

# These trainers give up after a few tries, so a full queue is waited out. slime waits 120 s for each.
QUEUE_SECONDS = 100
# Every completion of a problem with a bad reference gets this, so none is preferred.
UNSCORABLE_REWARD = 0.0
_SHOWN_SOURCE_CHARS = 100
# gpt-oss stops on this token, which belongs to its tool call and so is not cut off.
_ENDS_A_CALL = "<|call|>"

UNSCORABLE = counter(
    "reward_adapter_unscorable_total",
    "Samples that got a constant reward because their label is missing or unreadable.",
    ["adapter"],
)
for _adapter in ("openrlhf", "slime"):
    UNSCORABLE.labels(_adapter)


class UrlOptions(BaseModel):
    rewards: list[str] = Field(
        [DEFAULT_RECIPE], description="A recipe; or rewards, each as NAME or NAME:WEIGHT. May be repeated."
    )
    prefill: str | None = Field(
        None, description="What precedes every completion. Default: a think tag that ends the prompt."
    )
    end_token: list[str] = Field([], description="A further end or pad token to cut off. May be repeated.")


class TrainerSample(NamedTuple):
    # Text, or chat messages.
    prompt: Any
    completion: str
    label: Any


class SampleReward(NamedTuple):
    total: float
    # The correctness reward, held between 0 and 1; the total if there is none.
    correctness: float
    by_label: dict[str, float]
    unscorable: bool


# Returns the samples of a trainer's decoded body. It runs in a worker, so it stands at a module's top level.
SampleReader = Callable[[Any], Sequence[TrainerSample]]


def documented_request(body: type[BaseModel]) -> dict[str, Any]:
    """Return the `openapi_extra` of a route that calls `score_samples`."""
    options = UrlOptions.model_json_schema()["properties"]
    parameters = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in options.items()
    ]
    return {**documented_body(body), "parameters": parameters}


async def score_samples(request: Request, adapter: str, read_samples: SampleReader) -> list[SampleReward]:
    options, recipe = _read_url(request.scope["query_string"], adapter, current_settings())
    engine, give_up_at = engine_of(request), time.monotonic() + QUEUE_SECONDS
    async with upload_of(request, QUEUE_SECONDS) as (spool, body, ticket):
        body, sources = await engine.read(_translate, spool, body, read_samples, options, recipe)

        async def attempt() -> bytes:
            # A try that was refused has left its jobs behind the body.
            spool.clear(end_of(body))
            return await engine.score_spooled(spool, ticket, body)

        scored = json.loads(
            await until_hang_up(request, when_not_busy(attempt, give_up_at - time.monotonic()))
        )
    if faults := FAULTS.intersection(reason for reasons in scored["reasons"].values() for reason in reasons):
        raise UnavailableError(
            f"The service could not score this ({', '.join(sorted(faults))}). Send it again."
        )
    for row, source in enumerate(sources):
        if scored["total"][row] is None:
            _report_unscorable(adapter, source, scored, row)
    return [_sample_reward(recipe, scored, row) for row in range(len(sources))]


@lru_cache(maxsize=32)
def _read_url(query: bytes, adapter: str, settings: Settings) -> tuple[UrlOptions, RecipeDescription]:
    """Return a URL's options and its recipe. Raises BadRequestError if this trainer cannot use that."""
    given = QueryParams(query)
    refuse_unknown("URL", "parameter", given, UrlOptions.model_fields)
    options = UrlOptions(
        rewards=given.getlist("rewards") or [DEFAULT_RECIPE],
        prefill=given.get("prefill"),
        end_token=given.getlist("end_token"),
    )
    # OpenRLHF splits its URL on commas, so the parameter may be repeated instead.
    recipe = describe_recipe(",".join(options.rewards))
    for entry in (entry for entries in recipe["routes"].values() for entry in entries):
        reward = current_catalog().rewards[entry["name"]]
        if reward.compare or "tokens" in reward.needs:
            needed = "a whole batch" if reward.compare else "token counts"
            raise BadRequestError(
                f"rewards: {entry['label']} needs {needed}, which {adapter} does not send. Drop it."
            )
    return options, recipe


def _translate(
    spool: Spool, body: Span, read_samples: SampleReader, options: UrlOptions, recipe: RecipeDescription
) -> tuple[Span, list[str | None]]:
    """Replace a trainer's body by one for /score. Return where that stands, and each sample's data source."""
    samples = read_samples(decode_json(spool.read(body)))
    groups = [_group(sample, options, recipe) for sample in samples]
    translated = encode_json({"rewards": recipe["rewards"], "breakdown": True, "groups": groups})
    spool.clear()
    return spool.append(translated), [_data_source(sample.label) for sample in samples]


def _group(sample: TrainerSample, options: UrlOptions, recipe: RecipeDescription) -> dict[str, Any]:
    text = without_end_tokens(sample.completion, options.end_token)
    # Both trainers keep the token that ended a completion, so one that lacks it was cut off.
    has_ended = len(text) < len(sample.completion) or text.endswith(_ENDS_A_CALL)
    prefill = options.prefill
    # Messages have not been through the chat template, so they show no prefill.
    if prefill is None and isinstance(sample.prompt, str):
        prefill = prefill_of(sample.prompt, reasoning_openers())
    return {
        TRAINER_LABEL: sample.label,
        "prompt": sample.prompt if "prompt" in recipe["columns"] else None,
        "prefill": prefill,
        "completions": [
            {"text": text, "truncated": not has_ended if "truncated" in recipe["needs"] else None}
        ],
    }


def _data_source(label: Any) -> str | None:
    source = label.get("data_source") if isinstance(label, dict) else None
    return None if source is None else str(source)[:_SHOWN_SOURCE_CHARS]


def _report_unscorable(adapter: str, source: str | None, scored: Mapping[str, Any], row: int) -> None:
    UNSCORABLE.labels(adapter).inc()
    is_bad = any(reasons[row] == Reason.BAD_REFERENCE for reasons in scored["reasons"].values())
    log.warning(
        "unusable label; the sample gets a constant reward",
        adapter=adapter,
        reason=Reason.BAD_REFERENCE if is_bad else Reason.NOT_APPLICABLE,
        data_source=source,
        route=scored["routes"][row] or None,
    )


def _sample_reward(recipe: RecipeDescription, scored: Mapping[str, Any], row: int) -> SampleReward:
    total = scored["total"][row]
    if total is None:
        by_label = dict.fromkeys(scored["scores"], 0.0)
        return SampleReward(UNSCORABLE_REWARD, UNSCORABLE_REWARD, by_label, unscorable=True)
    by_label = {label: scores[row] or 0.0 for label, scores in scored["scores"].items()}
    route = scored["routes"][row]
    graders = (entry["label"] for entry in recipe["routes"][route] if entry["correctness"])
    graded = [
        min(max(by_label[label], 0.0), 1.0) for label in graders if scored["scores"][label][row] is not None
    ]
    combine = min if needs_every_grader(route) else max
    return SampleReward(total, combine(graded, default=total), by_label, unscorable=False)
