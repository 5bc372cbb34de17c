"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import prometheus_client
from fastapi import FastAPI
from fastapi.routing import APIRoute

from reward_service.core.catalog import current_catalog
from reward_service.core.logs import configure_logs
from reward_service.core.settings import Settings, current_settings, use_settings
from reward_service.core.version import version
from reward_service.engine import metrics
from reward_service.engine.body import allow_long_integers
from reward_service.engine.engine import Engine
from reward_service.engine.executors.capacity import raise_open_file_limit
from reward_service.engine.executors.zygote import Zygote
from reward_service.server import routes
from reward_service.server.access import token_in_force
from reward_service.server.adapters import openrlhf, sandbox_fusion, slime
from reward_service.server.middleware import Middleware
from reward_service.server.openapi import DocumentedApp


def create_app(host: str = "127.0.0.1", engine: Engine | None = None) -> FastAPI:
    """`host`, the address to be bound, decides the token. Without `engine`, the app runs its own."""
    settings = engine.settings if engine else current_settings()
    app = DocumentedApp(
        title="reward-service",
        version=version(),
        summary="Scores batches of LLM completions for RL training.",
        lifespan=None if engine else _run_own_engine,
        redoc_url=None,
    )
    app.state.engine = engine
    posts = []
    for router in routes.router, openrlhf.router, slime.router, sandbox_fusion.router:
        app.include_router(router, tags=None if router is routes.router else ["trainers"])
        posts += [
            route for route in router.routes if isinstance(route, APIRoute) and route.methods == {"POST"}
        ]
    app.add_middleware(Middleware, settings=settings, token=token_in_force(settings, host), routes=posts)
    return app


def server_engine(settings: Settings, zygote: Zygote) -> Engine:
    """Return the engine of a server, having set this process up for it."""
    configure_logs(settings.log_level)
    allow_long_integers()
    raise_open_file_limit()
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    with use_settings(settings):
        metrics.start_at_zero(current_catalog())
    return Engine(settings, zygote, owns_process=True)


@asynccontextmanager
async def _run_own_engine(app: FastAPI) -> AsyncIterator[None]:
    with Zygote() as zygote:
        async with server_engine(current_settings(), zygote) as app.state.engine:
            yield
