"""What every request passes through: access, a request id, errors as JSON, one log line."""

import asyncio
import errno
import json
import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reward_service.core.errors import (
    BadRequestError,
    BusyError,
    RewardServiceError,
    TooLargeError,
    UnavailableError,
    UnknownHashError,
)
from reward_service.core.logs import error_fields, log, request_id
from reward_service.core.settings import Settings, use_settings
from reward_service.core.version import version
from reward_service.engine.metrics import count_response
from reward_service.server.access import OPEN_PATHS, check_access
from reward_service.server.intake import headers_of

# In a connection's state: whether it is closed after one response, to make room for others.
SINGLE_USE = "single_use"

_STATUS = {BadRequestError: 422, UnknownHashError: 409, TooLargeError: 413, BusyError: 429}
_UNAVAILABLE = 503
_RETRY_STATUSES = (429, _UNAVAILABLE)
# Beside a request this slow, a new connection costs nothing.
_SLOW_SECONDS = 0.5
_CLIENT_LEFT = 499
_DISCARD_SECONDS = 5
_EXHAUSTED = frozenset({errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC, errno.ENOBUFS})
_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Middleware:
    def __init__(
        self, app: ASGIApp, settings: Settings, token: str | None, routes: Iterable[APIRoute]
    ) -> None:
        """These POST `routes` take only the request. They are called directly, in half the time."""
        self._app, self._settings, self._token = app, settings, token
        self._direct = {route.path: route for route in routes}
        self._answered = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = headers_of(scope)
        exchange = _Exchange(scope, receive, send, headers.get("x-request-id", ""))
        request_id.set(exchange.request_id)
        try:
            check_access(scope, headers, self._token)
            with use_settings(self._settings):
                await self._answer(scope, exchange.receive, exchange.send)
        except ClientDisconnect:
            pass
        except Exception as error:
            response = _response_for(error)
            if isinstance(error, BusyError):
                # While this number moves, the queue is worth waiting for.
                response.headers["X-Reward-Progress"] = str(self._answered)
            await exchange.refuse(response)
        else:
            self._answered += scope["method"] == "POST"
        if scope["path"] not in OPEN_PATHS:
            exchange.record()

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST" or scope["path"] not in self._direct:
            await self._app(scope, receive, send)
            return
        route = scope["route"] = self._direct[scope["path"]]
        response = await route.endpoint(Request(scope, receive))
        await response(scope, receive, send)


class _Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send, offered_id: str) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._started = time.perf_counter()
        self._status = _CLIENT_LEFT
        self._body_left = True
        self.request_id = offered_id if _PLAIN_ID.fullmatch(offered_id) else os.urandom(8).hex()

    async def receive(self) -> Message:
        message = await self._receive()
        self._body_left = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self._status = message["status"]
            headers = [
                *message.get("headers", ()),
                (b"x-request-id", self.request_id.encode()),
                (b"x-reward-version", version().encode()),
            ]
            # Balancers such as a Kubernetes Service choose per connection, so only a new one can move.
            may_move = self._status in _RETRY_STATUSES or time.perf_counter() - self._started > _SLOW_SECONDS
            if may_move or self._scope.get("state", {}).get(SINGLE_USE):
                headers.append((b"connection", b"close"))
            message["headers"] = headers
        await self._send(message)

    async def refuse(self, response: Response) -> None:
        """Answer at once, then read the rest of the upload and drop it.

        Closing during the upload would reset the connection, and the client would never see the answer.
        """
        await self.send(
            {"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers}
        )
        await self.send({"type": "http.response.body", "body": response.body, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(_DISCARD_SECONDS):
                while self._body_left:
                    await self.receive()
        await self.send({"type": "http.response.body"})

    def record(self) -> None:
        # The route's pattern, never the path or query: those are free text, and may hold a token.
        route = getattr(self._scope.get("route"), "path", "other")
        count_response(route, self._status)
        log.info(
            "request", route=route, status=self._status, seconds=round(time.perf_counter() - self._started, 4)
        )


def _response_for(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json_error(error.status_code, error.detail, error.headers)
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        error = UnavailableError(f"{error.strerror}. Nothing was scored; send the request again.")
    if isinstance(error, RewardServiceError):
        status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), _UNAVAILABLE)
        return _json_error(status, str(error), {"Retry-After": "1"} if status in _RETRY_STATUSES else None)
    log.error("request failed", **error_fields(error))
    return _json_error(
        500, f"A fault in the service. Its log has the cause under the request id {request_id.get()}."
    )


def _json_error(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")
