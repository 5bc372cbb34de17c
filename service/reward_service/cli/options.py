"""The arguments that several commands share."""

import os
from pathlib import Path
from typing import Annotated

import typer


def _find_files(paths: list[Path]) -> list[Path]:
    from reward_service.datasets.readers import find_files

    return find_files(paths)


Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        callback=_find_files,
        help="JSONL, JSON, CSV or Parquet files, which may be gzipped, or folders of them.",
    ),
]
Rewards = Annotated[
    str,
    typer.Option(help="A recipe, comma-separated reward names, or a YAML file: ours or an open-r1 config."),
]
Url = Annotated[
    str | None,
    typer.Option(is_eager=True, help="Score on this server, with REWARD_TOKEN, instead of in this process."),
]
CompletionColumn = Annotated[str | None, typer.Option(help="The column that holds the completions.")]
GoldColumn = Annotated[
    str | None, typer.Option(help="The column that holds the gold or the tests; dots reach into objects.")
]
PromptColumn = Annotated[str | None, typer.Option(help="The column that tells one problem from another.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]


def _add_plugins(context: typer.Context, paths: list[str] | None) -> list[str]:
    """Add the paths to REWARD_PLUGINS, which the workers read."""
    # `--url` is eager, and so has been read by now.
    if paths and context.params.get("url"):
        raise typer.BadParameter("a server scores with its own plug-ins. Drop either this or --url.")
    if paths:
        os.environ["REWARD_PLUGINS"] = ",".join([os.environ.get("REWARD_PLUGINS", ""), *paths])
    return paths or []


Plugin = Annotated[
    list[str] | None,
    typer.Option(callback=_add_plugins, help="A .py file of your own rewards, or a folder. May be repeated."),
]
