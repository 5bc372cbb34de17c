"""What clients are told: the catalog of `GET /rewards`, and what one recipe asks of a batch."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from reward_service.core.catalog import current_catalog
from reward_service.core.errors import BadRequestError
from reward_service.core.marks import reasoning_marks
from reward_service.core.recipe_parser import expand_shorthand
from reward_service.core.recipes import Entry
from reward_service.core.registry import Reward
from reward_service.core.schema import RecipeDescription
from reward_service.core.settings import current_settings
from reward_service.core.version import version
from reward_service.engine.request import load_recipe, pack
from reward_service.rewards.availability import why_unavailable
from reward_service.rewards.kinds import KIND_COLUMNS


def describe_catalog() -> dict[str, Any]:
    from reward_service.sandbox.availability import working_languages

    return {**describe_rewards(), "languages": working_languages()}


def describe_rewards() -> dict[str, Any]:
    """Return the catalog without its languages, to list which every toolchain has to be started."""
    catalog, settings = current_catalog(), current_settings()
    return {
        "version": version(),
        "rewards": {
            name: {
                "description": reward.description,
                "params": _schema_of(reward),
                "columns": _columns(reward, reward.columns),
                "needs": list(reward.needs),
                "correctness": reward.correctness,
                "whole_request": reward.compare is not None,
                "executor": reward.executor,
                "unavailable": why_unavailable(reward),
            }
            for name, reward in catalog.rewards.items()
        },
        "recipes": dict(catalog.recipes),
        "reasoning_marks": reasoning_marks(),
        "limits": {
            "body_bytes": settings.max_body_bytes,
            "completions": settings.max_completions,
            "completion_bytes": settings.max_completion_bytes,
            "deadline_seconds": settings.deadline_seconds,
        },
    }


def describe_recipe(field: Any) -> RecipeDescription:
    """Describe a `rewards` field, or its shorthand. Raises BadRequestError if it cannot be scored here."""
    if isinstance(field, str):
        field = expand_shorthand(field, current_catalog())
    recipe = load_recipe(pack(field))
    rewards = list(dict.fromkeys(entry.reward for entry in recipe.entries))
    for reward in (
        entry.reward for route in recipe.routes if not route.is_optional for entry in route.entries
    ):
        if cause := why_unavailable(reward):
            raise BadRequestError(f'rewards: "{reward.name}" cannot be scored here. {cause}')
    columns = [column for entry in recipe.entries for column in _entry_columns(entry)]
    return {
        "rewards": field,
        "labels": list(recipe.labels),
        "routes": {route.name: list(map(_describe_entry, route.entries)) for route in recipe.routes},
        "columns": list(dict.fromkeys([*recipe.columns, *columns])),
        "needs": sorted({need for reward in rewards for need in reward.needs}),
        "whole_request": any(reward.compare for reward in rewards),
    }


@cache
def _schema_of(reward: Reward) -> dict[str, Any]:
    return reward.params.model_json_schema()


def _describe_entry(entry: Entry) -> dict[str, Any]:
    return {
        "name": entry.reward.name,
        "label": entry.label,
        "weight": entry.weight,
        "params": entry.params.model_dump(mode="json", exclude_unset=True),
        "only_if": entry.only_if,
        "correctness": entry.reward.correctness,
    }


def _entry_columns(entry: Entry) -> list[str]:
    return _columns(entry.reward, entry.reward.read_columns(entry.params))


def _columns(reward: Reward, references: Iterable[str]) -> list[str]:
    """Return the columns that a client has to send for this reward."""
    return list(dict.fromkeys((*references, *reward.also_reads, *(KIND_COLUMNS if reward.gold_type else ()))))
