"""Which family's tricks are played against each of a row's correctness rewards, a plug-in's too."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from reward_service.core.catalog import BUILT_IN_MODULES
from reward_service.core.columns import column_value, is_missing
from reward_service.core.errors import BadReferenceError
from reward_service.datasets.columns import PROMPT_COLUMNS, find_column
from reward_service.datasets.excerpts import text_of
from reward_service.datasets.layout import Row
from reward_service.datasets.recipe import ChosenReward
from reward_service.datasets.tables import decode_cell
from reward_service.rewards.code.formats.columns import looks_like_tests
from reward_service.rewards.kinds import RowKind, tasks_of
from reward_service.rewards.llm_judge.rows import prompt_of
from reward_service.rewards.llm_judge.tricks import JUDGE_TRICKS
from reward_service.rewards.math.rows import GOLD_COLUMNS
from reward_service.rewards.tricks import GENERAL_TRICKS, AuditedRow, Family, Target, Trick

# Each built-in family that has a folder brings its tricks there.
_FOLDERS = dict.fromkeys(module.partition(".")[0] for module in BUILT_IN_MODULES if "." in module)
_FAMILIES: list[Family] = [import_module(f"reward_service.rewards.{name}.tricks").FAMILY for name in _FOLDERS]
_BY_REWARD = {name: family for family in _FAMILIES for name in family.rewards}
_BY_KIND = {kind: family for family in _FAMILIES for kind in family.kinds}
# MBPP calls it `text`.
_QUESTION_COLUMNS = (*PROMPT_COLUMNS, "statement", "text")


class Grading(NamedTuple):
    """One thing that a row asks for, and the rewards that grade it."""

    family: Family
    graders: list[ChosenReward]
    target: Target[Any]

    @property
    def tricks(self) -> list[Trick]:
        # Nothing tells whether a plug-in asks a model.
        may_ask_judge = any(asks_judge(each) or each.name not in _BY_REWARD for each in self.graders)
        return [*GENERAL_TRICKS, *self.family.tricks, *(JUDGE_TRICKS if may_ask_judge else ())]

    @property
    def full_marks(self) -> float:
        return sum(grader.weight for grader in self.graders)


def asks_judge(reward: ChosenReward) -> bool:
    return reward.name == "llm_judge" or reward.params.get("fallback") == "judge"


def question_in(row: Row) -> str:
    prompt = find_column(row.record, _QUESTION_COLUMNS)[1] or prompt_of(row.record) or row.prompt
    return text_of(decode_cell(prompt) if isinstance(prompt, str) else prompt)


def family_of(grader: ChosenReward, row: Row) -> tuple[Family, str | None]:
    """Return the reward's family, and the column that it is known to read. A plug-in's goes by the row."""
    column = grader.params.get("column")
    if grader.name in _BY_REWARD:
        return _BY_REWARD[grader.name], column
    kind = tasks_of(row.columns)[0].kind
    if kind is RowKind.MATH:
        # A plug-in may keep its gold in a column of its own, and may list its prompt first.
        filled = [name for name in grader.columns if not is_missing(column_value(row.columns, name))]
        likeliest = sorted(filled, key=lambda name: (name not in GOLD_COLUMNS, name in _QUESTION_COLUMNS))
        column = column or next(iter(likeliest), None)
        cell = column and column_value(row.columns, column)
        kind = RowKind.CODE if looks_like_tests(cell) else tasks_of({"ground_truth": cell})[0].kind
    return _BY_KIND.get(kind, _BY_KIND[RowKind.MATH]), column


def gradings_of(row: Row, graders: Sequence[ChosenReward]) -> Iterator[Grading]:
    """Yield the row as each family sees it. `graders` are those that apply to it."""
    alike: dict[tuple[str, str | None], tuple[Family, list[ChosenReward]]] = {}
    for grader in graders:
        family, column = family_of(grader, row)
        alike.setdefault((family.name, column), (family, []))[1].append(grader)
    tasks, question = tasks_of(row.columns), question_in(row)
    for (_, column), (family, own) in alike.items():
        # open-instruct's parallel lists hold a gold for each family.
        columns = next((task.columns for task in tasks if task.kind in family.kinds), row.columns)
        params = {**own[0].params, "column": column}
        try:
            yield Grading(family, own, family.read(AuditedRow(columns, row.record, question, params)))
        except BadReferenceError:
            # The reward, which is a plug-in, has read it in a way of its own.
            yield Grading(Family(family.name, (), (), family.read, ()), own, Target(None))
