"""The service's own routes."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from reward_service.core.errors import BadRequestError, UnavailableError
from reward_service.core.schema import RecipeDescription, RecipeRequest, ScoreResponse
from reward_service.core.validation import refuse_unknown
from reward_service.engine.body import decode_json
from reward_service.engine.describe import describe_catalog, describe_recipe
from reward_service.engine.metrics import REGISTRY
from reward_service.engine.spool import Span, Spool
from reward_service.sandbox.selection import why_sandbox_is_not_ready
from reward_service.server.intake import engine_of, until_hang_up, upload_of
from reward_service.server.openapi import RECIPE_BODY, REFUSALS, SCORE_BODY, Refusal

router = APIRouter()

_SCORE_REFUSALS = {
    **REFUSALS,
    409: {
        "model": Refusal,
        "description": "This replica does not hold a `$hash`. Send it with its `$value`.",
    },
}


@router.get("/", include_in_schema=False)
async def home() -> Response:
    return RedirectResponse("docs")


@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.post("/score", response_model=ScoreResponse, responses=_SCORE_REFUSALS, openapi_extra=SCORE_BODY)
async def score(request: Request) -> Response:
    """Score groups of completions. The body may be gzipped."""
    async with upload_of(request) as (spool, body, ticket):
        scored = await until_hang_up(request, engine_of(request).score_spooled(spool, ticket, body))
    return Response(scored, media_type="application/json")


@router.get("/readyz", responses={503: REFUSALS[503]})
async def readyz(request: Request) -> dict[str, str]:
    """The workers are warm, the server is not shutting down, and its temporary folder has room."""
    if engine_of(request).admission.draining:
        raise UnavailableError("The server is shutting down.")
    if cause := why_sandbox_is_not_ready():
        raise UnavailableError(cause)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """Prometheus metrics."""
    for executor in engine_of(request).executors.values():
        executor.count_busy_time()
    return Response(generate_latest() + generate_latest(REGISTRY), media_type=CONTENT_TYPE_LATEST)


@router.get("/rewards", responses={401: REFUSALS[401]})
async def rewards() -> dict[str, Any]:
    """Each reward's parameters and columns, and this server's languages, recipes and limits."""
    # The first call asks each toolchain for its version.
    return await asyncio.to_thread(describe_catalog)


@router.post("/rewards", response_model=RecipeDescription, responses=REFUSALS, openapi_extra=RECIPE_BODY)
async def recipe(request: Request) -> Response:
    """The labels, routes and columns of a `rewards` field, which may also be written `NAME,NAME:WEIGHT`."""
    async with upload_of(request) as (spool, body, _):
        return JSONResponse(await engine_of(request).read(_describe_body, spool, body))


def _describe_body(spool: Spool, span: Span) -> RecipeDescription:
    body = decode_json(spool.read(span))
    if not isinstance(body, dict):
        raise BadRequestError('body: should be an object such as {"rewards": "math"}.')
    refuse_unknown("body", "field", body, RecipeRequest.__annotations__)
    return describe_recipe(body.get("rewards"))
