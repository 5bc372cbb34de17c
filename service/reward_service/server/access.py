"""Who may call: the token if one is in force, else only this machine's own programs."""

import base64
import hmac
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.types import Scope

from reward_service.core.errors import SetupError
from reward_service.core.loopback import is_loopback
from reward_service.core.settings import Settings

OPEN_PATHS = frozenset({"/", "/healthz", "/readyz", "/metrics", "/docs", "/openapi.json"})


def token_in_force(settings: Settings, host: str) -> str | None:
    if settings.token:
        return settings.token.get_secret_value()
    return None if is_loopback(host) else _kept_token(settings.token_file)


def _kept_token(file: Path) -> str:
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            _publish_new_token(file)
        token = file.read_text().strip()
    except OSError as error:
        raise SetupError(
            f"Cannot keep a token in {file}: {error.strerror}. "
            "Set REWARD_TOKEN, or a writable REWARD_TOKEN_FILE."
        ) from None
    if not token:
        raise SetupError(f"{file} (REWARD_TOKEN_FILE) is empty. Delete it to get a new token.")
    return token


def _publish_new_token(file: Path) -> None:
    """Write a new token aside and link it, so that replicas which start together all read the same one."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
        print(secrets.token_hex(24), file=draft, flush=True)
        os.link(draft.name, file)


def check_access(scope: Scope, headers: Mapping[str, str], token: str | None) -> None:
    if token is None:
        _check_local(scope, headers)
    elif scope["path"] not in OPEN_PATHS:
        offered = _offered_token(headers.get("authorization", ""))
        if not hmac.compare_digest(offered, token.encode()):
            raise HTTPException(
                401,
                "Authorization: the token is missing or wrong. Send `Authorization: Bearer TOKEN`, with the "
                "server's REWARD_TOKEN or the one it printed at start.",
                {"WWW-Authenticate": "Bearer"},
            )


def _check_local(scope: Scope, headers: Mapping[str, str]) -> None:
    """Refuse a request from another machine, or from a web page, which can reach a loopback port too."""
    client = scope.get("client")
    if client and not is_loopback(client[0]):
        raise HTTPException(
            403, "With no token, only this machine is served. Set REWARD_TOKEN on the server."
        )
    for name, url in ("Host", "//" + headers.get("host", "localhost")), ("Origin", headers.get("origin")):
        if url is not None and not _names_loopback(url):
            raise HTTPException(
                403,
                f"{name}: with no token, only localhost is accepted. Set REWARD_TOKEN on the server.",
            )


@lru_cache(maxsize=64)
def _names_loopback(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _offered_token(authorization: str) -> bytes:
    scheme, _, credentials = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return b""
