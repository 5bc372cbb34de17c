"""Where a file's batches are scored: in this process, or on a server."""

import json
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NamedTuple

from reward_service.core.errors import BadRequestError, BusyError, SetupError, UnavailableError
from reward_service.core.loopback import is_loopback
from reward_service.core.settings import current_settings
from reward_service.engine.executors.zygote import commands_zygote

_RETRY_SECONDS = 600
_CONNECT_SECONDS = 10
# Past the server's own deadline, after which it answers with nulls.
_RESPONSE_MARGIN_SECONDS = 60


class Backend(NamedTuple):
    # The response to GET /rewards, of which the languages may be missing.
    catalog: Mapping[str, Any]
    # These take the bodies of POST /rewards and POST /score.
    describe: Callable[[dict[str, Any]], Awaitable[Any]]
    score: Callable[[dict[str, Any]], Awaitable[dict[str, Any]]]


@asynccontextmanager
async def local_backend() -> AsyncIterator[Backend]:
    with commands_zygote(warm=False) as zygote:
        from reward_service.engine.admission import when_not_busy
        from reward_service.engine.describe import describe_recipe, describe_rewards
        from reward_service.engine.engine import Engine

        async with Engine(current_settings(), zygote) as engine:
            yield Backend(
                await engine.call("cpu", describe_rewards),
                lambda body: engine.call("cpu", describe_recipe, body["rewards"]),
                lambda body: when_not_busy(partial(engine.score, body), _RETRY_SECONDS),
            )


@asynccontextmanager
async def remote_backend(url: str) -> AsyncIterator[Backend]:
    import httpx

    token = current_settings().token
    headers = {"Authorization": f"Bearer {token.get_secret_value()}"} if token else {}
    try:
        base_url = httpx.URL(url if "://" in url else f"http://{url}")
    except httpx.InvalidURL as error:
        raise SetupError(f"--url: {error}") from None
    where = base_url.copy_with(userinfo=b"")

    async def call(method: str, route: str, body: str | None, seconds: float) -> dict[str, Any]:
        timeout = httpx.Timeout(seconds, connect=_CONNECT_SECONDS)
        try:
            response = await client.request(method, route, content=body, timeout=timeout)
        except httpx.TransportError as error:
            raise UnavailableError(f"No answer from {where}: {error or type(error).__name__}") from None
        return _decoded(str(where), response.status_code, response.content)

    trust_env = not is_loopback(base_url.host)
    # Loading the certificates takes a tenth of a short command, and plain HTTP has no use for them.
    verify = base_url.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    async with httpx.AsyncClient(
        base_url=base_url, headers=headers, trust_env=trust_env, verify=verify
    ) as client:
        # A server that is not there at the start is a mistake to report, not an outage to wait out.
        catalog: dict[str, Any] = await _retrying(BusyError)(
            call, "GET", "/rewards", None, _RESPONSE_MARGIN_SECONDS
        )
        if not {"rewards", "recipes", "limits"} <= catalog.keys():
            raise SetupError(f"{where} is not a reward server. Check --url.")
        seconds = catalog["limits"]["deadline_seconds"] + _RESPONSE_MARGIN_SECONDS

        async def post(route: str, body: dict[str, Any]) -> dict[str, Any]:
            retrying = _retrying(BusyError, UnavailableError)
            return await retrying(call, "POST", route, json.dumps(body), seconds)

        yield Backend(catalog, partial(post, "/rewards"), partial(post, "/score"))


def _retrying(*errors: type[Exception]) -> Callable[..., Awaitable[dict[str, Any]]]:
    from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

    return AsyncRetrying(
        retry=retry_if_exception_type(errors),
        wait=wait_random_exponential(min=1, max=15),
        stop=stop_after_delay(_RETRY_SECONDS),
        reraise=True,
    )


def _decoded(where: str, status: int, body: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(body)
    except ValueError:
        answer = None
    if status == 200 and isinstance(answer, dict):
        return answer
    detail = answer.get("detail") if isinstance(answer, dict) else None
    message = f"{where} answered {status}: {detail or 'not a reward server? Check --url.'}"
    if status == 401:
        raise SetupError(f"{where} refused the token. Set REWARD_TOKEN to the server's.")
    raise BusyError(message) if status in (429, 502, 503, 504) else BadRequestError(message)
