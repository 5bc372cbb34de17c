"""slime's `remote_rm` (`--rm-type remote_rm --rm-url`)."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from reward_service.core.validation import validated
from reward_service.server.adapters.samples import TrainerSample, documented_request, score_samples
from reward_service.server.openapi import REFUSALS

router = APIRouter()


class SlimeRequest(BaseModel):
    prompt: str | list[Any] | None = Field(None, description="Text, or chat messages.")
    response: str
    label: Any


@router.post(
    "/slime", response_model=float, responses=REFUSALS, openapi_extra=documented_request(SlimeRequest)
)
async def slime(request: Request) -> Response:
    """The reward of one sample, for slime."""
    (reward,) = await score_samples(request, "slime", _read_samples)
    return JSONResponse(reward.total)


def _read_samples(decoded: Any) -> list[TrainerSample]:
    body = validated(SlimeRequest, decoded)
    return [TrainerSample(body.prompt, body.response, body.label)]
