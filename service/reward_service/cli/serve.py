"""`reward-service serve`."""

import gc
from typing import Annotated

import typer

from reward_service.cli import options


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8790,
    plugin: options.Plugin = None,
) -> None:
    """Run the server, on every core that it may use."""
    from reward_service.engine.executors.zygote import commands_zygote

    # Until `settle_heap`: collections during the imports find nothing.
    gc.disable()
    # Started first, so that it warms up while this process imports the web framework.
    with commands_zygote(warm=True) as zygote:
        from reward_service.server.server import run_server

        run_server(host, port, zygote)
