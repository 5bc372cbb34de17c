"""The rewards and recipes that a scorer offers: built-in ones, plug-ins, and those of REWARD_RECIPES."""

import importlib.util
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from reward_service.core.built_in_recipes import RECIPES
from reward_service.core.errors import BadRequestError, SetupError
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.recipes import Catalog
from reward_service.core.registry import registered_rewards
from reward_service.core.settings import Settings, current_settings

# Under `rewards`. A row's rewards run in this order. Each module leaves slow imports to its first use.
BUILT_IN_MODULES = (
    "math.scoring",
    "instructions.scoring",
    "tool_calls.scoring",
    "json_schema.scoring",
    "short_answer.scoring",
    "multiple_choice.scoring",
    "llm_judge.scoring",
    "formatting",
    "length",
    "repetition",
    "code.scoring",
    "code.contests.scoring",
    "auto",
)


def current_catalog() -> Catalog:
    """Return the catalog of the current settings. It runs plug-ins, so only our own processes call this."""
    return _load(current_settings())


@cache
def _load(settings: Settings) -> Catalog:
    for module in BUILT_IN_MODULES:
        importlib.import_module(f"reward_service.rewards.{module}")
    for entry_point in entry_points(group="reward_service.rewards"):
        with _loading(entry_point.value):
            entry_point.load()
    for path in _plugin_files(settings.plugins):
        with _loading(str(path)):
            _import_file(path)
    own_recipes = _read_recipes(settings.recipes) if settings.recipes else {}
    catalog = Catalog(registered_rewards(), {**RECIPES, **own_recipes})
    for name, spec in own_recipes.items():
        try:
            parse_recipe(spec, catalog, name)
        except BadRequestError as error:
            raise SetupError(f"REWARD_RECIPES: {error}") from None
    return catalog


def _plugin_files(setting: str) -> Iterator[Path]:
    for name in filter(None, map(str.strip, setting.split(","))):
        path = Path(name).expanduser().resolve()
        if path.is_dir():
            yield from (file for file in sorted(path.glob("*.py")) if not file.name.startswith(("_", ".")))
        elif path.is_file() and path.suffix == ".py":
            yield path
        else:
            raise SetupError(f"REWARD_PLUGINS: {name} is neither a .py file nor a folder.")


def _import_file(path: Path) -> None:
    # A plug-in may import the files beside it. They come last, so that a `json.py` there replaces nothing.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    spec = importlib.util.spec_from_file_location(f"reward_plugin_{path.stem}", path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


@contextmanager
def _loading(plugin: str) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(f"{plugin}: {error}") from None
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == plugin
        ]
        place = f"{plugin}, line {lines[-1]}" if lines else plugin
        raise SetupError(f"{place}: the plug-in failed to load: {type(error).__name__}: {error}") from None


def _read_recipes(path: Path) -> Mapping[str, Any]:
    from reward_service.core.yaml_files import read_yaml_file

    recipes = read_yaml_file(path) or {}
    if not isinstance(recipes, dict) or not all(isinstance(name, str) for name in recipes):
        raise SetupError(
            f"REWARD_RECIPES: {path} should map each recipe's name to a list of rewards or routes."
        )
    if taken := sorted(recipes.keys() & RECIPES.keys()):
        raise SetupError(f'REWARD_RECIPES: "{taken[0]}" is a built-in recipe. Give yours another name.')
    return recipes
