"""OpenRLHF's remote reward protocol (`--reward.remote_url`)."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from reward_service.core.errors import BadRequestError
from reward_service.core.validation import validated
from reward_service.server.adapters.prompts import without_prompt
from reward_service.server.adapters.samples import TrainerSample, documented_request, score_samples
from reward_service.server.openapi import REFUSALS

router = APIRouter()

Numbers = float | list[float]


class OpenRlhfRequest(BaseModel):
    query: list[str] = Field(
        fail_fast=True, description="Prompt and completion, decoded with special tokens."
    )
    prompts: list[str] = Field(fail_fast=True)
    labels: list[Any]


class OpenRlhfResponse(BaseModel):
    """Numbers for one sample, since the trainer wraps each in a list itself. Lists for none or several."""

    rewards: Numbers
    scores: Numbers = Field(description="Correctness from 0 to 1, the range of OpenRLHF's dynamic filter.")
    extra_logs: dict[str, Numbers]


@router.post(
    "/openrlhf",
    response_model=OpenRlhfResponse,
    responses=REFUSALS,
    openapi_extra=documented_request(OpenRlhfRequest),
)
async def openrlhf(request: Request) -> Response:
    """Rewards for OpenRLHF."""
    scored = await score_samples(request, "openrlhf", _read_samples)
    logs = [
        {f"reward_{label}": value for label, value in {**row.by_label, "unscorable": row.unscorable}.items()}
        for row in scored
    ]
    response = OpenRlhfResponse(
        rewards=_numbers([row.total for row in scored]),
        scores=_numbers([row.correctness for row in scored]),
        extra_logs={name: _numbers([row[name] for row in logs]) for name in (logs[0] if logs else ())},
    )
    return Response(response.model_dump_json(), media_type="application/json")


def _read_samples(decoded: Any) -> list[TrainerSample]:
    body = validated(OpenRlhfRequest, decoded)
    if not len(body.query) == len(body.prompts) == len(body.labels):
        raise BadRequestError("query, prompts and labels: the three lists must have the same length.")
    samples = []
    for index, (query, prompt, label) in enumerate(zip(body.query, body.prompts, body.labels, strict=True)):
        completion = without_prompt(query, prompt)
        if completion is None:
            raise BadRequestError(
                f"query[{index}]: should be the prompt and then the completion, but lacks the prompt."
            )
        samples.append(TrainerSample(prompt, completion, label))
    return samples


def _numbers(values: list[float]) -> Numbers:
    return values[0] if len(values) == 1 else values
