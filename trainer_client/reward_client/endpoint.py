"""Where the server is, and how to connect to it."""

import os
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Any

import httpx

from reward_client.errors import RewardClientError

DEFAULT_URL = "http://127.0.0.1:8790"
DEFAULT_RETRY_SECONDS = 120.0
CONNECTIONS = 64


@dataclass(frozen=True)
class Endpoint:
    # Holds no credentials, so it may be shown and logged.
    url: str
    token: str | None = field(repr=False)
    retry_seconds: float
    loopback: bool

    @classmethod
    def resolve(
        cls, url: str | None = None, token: str | None = None, retry_seconds: float | None = None
    ) -> "Endpoint":
        """Return the endpoint from the arguments, then the URL's password, then the environment."""
        address = _parse(url or os.environ.get("REWARD_URL") or DEFAULT_URL)
        token = (token or address.password or os.environ.get("REWARD_TOKEN") or "").strip()
        if not token.isprintable():
            raise RewardClientError("The token holds a line break or another control character.")
        return cls(
            url=str(httpx.URL(address, userinfo=b"")).rstrip("/"),
            token=token or None,
            retry_seconds=_retry_seconds() if retry_seconds is None else retry_seconds,
            loopback=_is_loopback(address.host),
        )

    def pool_options(self) -> dict[str, Any]:
        return {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {self.token}".encode()} if self.token else {},
            "limits": httpx.Limits(max_connections=CONNECTIONS, max_keepalive_connections=CONNECTIONS),
            # Loading certificates takes longer than scoring a batch, and plain HTTP has no use for them.
            "verify": not self.url.startswith("http://"),
            # A proxy named in the environment cannot reach our loopback, and would see the token.
            "trust_env": not self.loopback,
        }


def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url.strip())
    except httpx.InvalidURL:
        address = httpx.URL()
    # A password that holds a bare /, ? or # would be read as part of the address, and be shown in errors.
    stray = "@" in address.path or address.query or address.fragment
    if address.scheme not in ("http", "https") or not address.host or stray:
        raise RewardClientError(
            f"url (or REWARD_URL) must look like {DEFAULT_URL} or http://x:TOKEN@host:8790."
        )
    return address


def _retry_seconds() -> float:
    try:
        return float(os.environ.get("REWARD_RETRY_SECONDS") or DEFAULT_RETRY_SECONDS)
    except ValueError:
        raise RewardClientError("REWARD_RETRY_SECONDS must be a number of seconds.") from None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
