"""Scores one completion in this process, with the steps that a worker takes."""

import os
from functools import cache

from reward_service.core.catalog import current_catalog
from reward_service.core.completion import read_completion
from reward_service.core.contract import Group, Score
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.settings import read_settings, use_settings
from reward_service.engine.problems import prepare_problem

catalog = cache(current_catalog)


@cache
def _settings(_variables):
    """Reading them takes longer than scoring a row, so it is done once for each environment."""
    return read_settings()


def score_row(reward, columns, text, params=None, **completion):
    """`text` is a string or chat messages, and `completion` may hold `tokens` and `truncated`."""
    variables = tuple((name, os.environ[name]) for name in os.environ if name.startswith("REWARD_"))
    with use_settings(_settings(variables)):
        (entry,) = parse_recipe([{"name": reward, "params": params}], catalog()).entries
        problem = prepare_problem(entry, Group(columns))
        if isinstance(problem, Score):
            return problem
        return entry.reward.function(read_completion({"text": text, **completion}, ""), problem, entry.params)
