"""What `--rewards` means: a recipe, reward names, our YAML or an open-r1 training config."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from reward_service.core.errors import BadRequestError
from reward_service.core.recipe_parser import expand_shorthand
from reward_service.core.recipes import DEFAULT_ROUTE, Catalog
from reward_service.core.schema import RecipeDescription
from reward_service.datasets.records import FileError

T = TypeVar("T")

# Per reward and parameter: the config's key and the config's default, which is not always the function's.
_OPEN_R1_PARAMS: dict[str, dict[str, tuple[str, Any]]] = {
    "cosine": {
        "min_value_wrong": ("cosine_min_value_wrong", 0.0),
        "max_value_wrong": ("cosine_max_value_wrong", -0.5),
        "min_value_correct": ("cosine_min_value_correct", 0.5),
        "max_value_correct": ("cosine_max_value_correct", 1.0),
        "max_len": ("cosine_max_len", 1000),
    },
    "repetition_penalty": {
        "ngram_size": ("repetition_n_grams", 3),
        "max_penalty": ("repetition_max_penalty", -1.0),
    },
    "code_format": {"language": ("code_language", "python")},
    "cf_code": {"scoring_mode": ("code_eval_scoring_mode", "weighted_sum")},
    "soft_overlong_punishment": {
        "max_completion_len": ("max_completion_len", 16384),
        "soft_punish_cache": ("soft_punish_cache", 4096),
    },
}
_OPEN_R1_REWARDS = ["accuracy", "format", "tag_count"]
# With one of these, a config that has no `reward_funcs` is still open-r1's, and means its default.
_OPEN_R1_MARKS = ("model_name_or_path", "dataset_name", "reward_weights")


@dataclass(frozen=True)
class ChosenReward:
    """One reward of a route, with what the catalog says of its reward."""

    name: str
    label: str
    weight: float
    params: dict[str, Any]
    only_if: str | None
    columns: list[str]
    needs: list[str]
    correctness: bool


def read_rewards_option(option: str, catalog: Mapping[str, Any]) -> Any:
    """Return the `rewards` field, or its shorthand, that the option gives or names the file of."""
    is_name = option in catalog["recipes"] or option in catalog["rewards"]
    is_file = not is_name and (option.lower().endswith((".yaml", ".yml")) or Path(option).is_file())
    return _read_config(Path(option)) if is_file else option


def rewards_by_route(
    description: RecipeDescription, catalog: Mapping[str, Any]
) -> dict[str, list[ChosenReward]]:
    def chosen(entry: Mapping[str, Any]) -> ChosenReward:
        facts = catalog["rewards"][entry["name"]]
        own = {key: entry[key] for key in ("name", "label", "weight", "params", "only_if", "correctness")}
        columns = [*filter(None, [entry["params"].get("column")]), *facts["columns"]]
        return ChosenReward(**own, columns=columns, needs=facts["needs"])

    return {route: list(map(chosen, entries)) for route, entries in description["routes"].items()}


def map_routes(
    field: Any,
    catalog: Mapping[str, Any],
    at_route: Callable[[str, list[Any]], T],
    at_router: Callable[[str, str, dict[str, T], T | None], T],
) -> T:
    """Rebuild a `rewards` field that the server has checked, with its named recipes and shorthand expanded.

    `at_route` takes a route's name and rewards. `at_router` takes its name, its `by`, and what has been made
    of its routes and its default.
    """
    names = Catalog(catalog["rewards"], catalog["recipes"])

    def walk(field: Any, keys: tuple[str, ...]) -> T:
        if isinstance(field, str):
            return walk(names.recipes.get(field) or expand_shorthand(field, names), keys)
        if not isinstance(field, dict):
            return at_route("/".join(keys), field)
        routes = {str(key): walk(spec, (*keys, str(key))) for key, spec in field["routes"].items()}
        default = walk(field["default"], (*keys, DEFAULT_ROUTE)) if field.get("default") else None
        return at_router("/".join(keys), field["by"], routes, default)

    return walk(field, ())


def with_param(field: Any, name: str, value: str, catalog: Mapping[str, Any], only: str = "") -> Any:
    """Return a checked `rewards` field with a parameter given to each reward that takes it, or `only` one."""

    def given(spec: Any) -> Any:
        entry: dict[str, Any] = {"name": spec} if isinstance(spec, str) else spec
        takes = catalog["rewards"][entry["name"]]["params"].get("properties", ())
        if name in takes and only in ("", entry["name"]):
            return {**entry, "params": {**(entry.get("params") or {}), name: value}}
        return entry

    def router(_: str, by: str, routes: Any, default: Any) -> Any:
        return {"by": by, "routes": routes, "default": default}

    return map_routes(field, catalog, lambda _, specs: list(map(given, specs)), router)


def _read_config(path: Path) -> Any:
    from reward_service.core.yaml_files import read_yaml_file

    config = read_yaml_file(path)
    keys = config if isinstance(config, dict) else {}
    if "rewards" in keys:
        return config["rewards"]
    if "routes" in keys:
        return config
    if any(key in keys for key in ("reward_funcs", *_OPEN_R1_MARKS)):
        return _open_r1_entries(path, config)
    raise FileError(
        f'{path}: has neither "rewards" nor, as an open-r1 config does, "reward_funcs". '
        f"If it names recipes, set REWARD_RECIPES={path} and pass --rewards {next(iter(keys), 'NAME')}."
    )


def _open_r1_entries(path: Path, config: dict[str, Any]) -> list[dict[str, Any]]:
    names = _as_list(config.get("reward_funcs", _OPEN_R1_REWARDS))
    weights = (
        [1.0] * len(names) if config.get("reward_weights") is None else _as_list(config["reward_weights"])
    )
    if len(weights) != len(names):
        raise BadRequestError(f"{path}: {len(names)} reward_funcs but {len(weights)} reward_weights.")
    return [
        {
            "name": name,
            "weight": weight,
            "params": {
                parameter: config.get(key, default)
                for parameter, (key, default) in _OPEN_R1_PARAMS.get(str(name), {}).items()
            },
        }
        for name, weight in zip(names, weights, strict=True)
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
