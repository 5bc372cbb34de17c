"""The one place that tells a row's kind: by the name of its domain, else by the shape of its columns."""

from collections.abc import Mapping, Set
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

from reward_service.core.columns import column_value, is_missing
from reward_service.rewards.code.formats.columns import TEST_COLUMNS, columns_with_tests, holds_tests
from reward_service.rewards.instructions.rows import OTHER_COLUMNS, has_constraints
from reward_service.rewards.json_schema.rows import has_schema
from reward_service.rewards.math.rows import GOLD_COLUMNS
from reward_service.rewards.multiple_choice.rows import has_options
from reward_service.rewards.short_answer.rows import has_aliases
from reward_service.rewards.tool_calls.rows import has_calls

Columns = Mapping[str, Any]


class RowKind(StrEnum):
    MATH = "math"
    CODE = "code"
    BINARY_CODE = "binary_code"
    CODEFORCES = "codeforces"
    IOI = "ioi"
    INSTRUCTIONS = "instructions"
    TOOL_CALLS = "tool_calls"
    JSON_SCHEMA = "json_schema"
    SHORT_ANSWER = "short_answer"
    SHORT_ANSWER_F1 = "short_answer_f1"
    MULTIPLE_CHOICE = "multiple_choice"
    # A reference or a rubric that only a model can compare with.
    JUDGED = "judged"
    # A request with no one right answer, whose reference is only an example.
    OPEN_ENDED = "open_ended"
    UNSCORABLE = "unscorable"


class RowTask(NamedTuple):
    """One thing that a row asks for. open-instruct's parallel lists give a row several."""

    kind: RowKind
    # The row, with this task's gold where the kind's rewards look for it.
    columns: Columns
    # What showed the kind, for a message.
    evidence: str


# NeMo Gym's, slime's, verl's and open-instruct's. The first with a known value decides.
_SLIME_COLUMNS = ("metadata.rm_type", "rm_type")
DOMAIN_COLUMNS = ("agent_ref.name", *_SLIME_COLUMNS, "data_source", "dataset")
_RUBRIC_COLUMNS = ("rubric", "rubrics")
_PARALLEL_GOLD_COLUMNS = ("ground_truth", "reward_model.ground_truth")
_GRADING_MODES = tuple(name for name in OTHER_COLUMNS if name.endswith("grading_mode"))
# What `gold_types_of` and `tasks_of` look at beside the rewards' own columns, and so what a client must send.
KIND_COLUMNS = TEST_COLUMNS
TASK_COLUMNS = (*DOMAIN_COLUMNS, *_RUBRIC_COLUMNS, *TEST_COLUMNS, "label")

# Shell patterns in lower case. NeMo Gym's names are without their `_simple_agent`.
_DOMAINS = {
    RowKind.MATH: (
        "gsm8k", "openai/gsm8k", "math", "strict_math", "lighteval/math", "huggingfaceh4/math-500", "aime*",
        "digitallearninggmbh/math-lighteval", "math_dapo", "math_dapo_reasoning", "numina_*",
        "hiyouga/geometry3k", "math_with_judge", "dapo", "deepscaler",
    ),
    RowKind.CODE: ("code", "code_stdio", "codecontests", "apps", "codeforces", "taco", "code_gen"),
    RowKind.INSTRUCTIONS: ("ifeval", "ifeval_old", "ifbench", "instruction_following"),
    RowKind.TOOL_CALLS: ("rlla", "xlam_fc", "*single_step_tool_use_with_argument_comparison_agent"),
    RowKind.JSON_SCHEMA: ("structured_outputs",),
    RowKind.SHORT_ANSWER: (
        "searchr1_*", "nq", "triviaqa", "popqa", "hotpotqa", "2wikimultihopqa", "musique", "bamboogle",
        "re_search", "string_matcher", "puzzle", "flan", "hotpotqa_qa",
    ),
    RowKind.SHORT_ANSWER_F1: ("re_search_f1", "string_f1", "f1"),
    RowKind.MULTIPLE_CHOICE: ("mcqa", "gpqa", "gpqa_diamond"),
    RowKind.OPEN_ENDED: ("general-quality", "general-quality_ref", "general-creative_writing"),
    RowKind.JUDGED: ("general-*", "rubric", "equivalence_llm_judge", "multichallenge"),
    RowKind.UNSCORABLE: (
        "max_length", "up_to_max_length", "passthrough", "random", "reasoning_gym", "bird_sql", "text_to_sql",
    ),
}  # fmt: skip
_LONGEST_DOMAIN = 200


def tasks_of(columns: Columns) -> list[RowTask]:
    """Return what a row asks for. Nothing is parsed, so this is quick for any size of tests."""
    for column in DOMAIN_COLUMNS:
        cell = column_value(columns, column)
        if isinstance(cell, list) and cell:
            return _parallel_tasks(columns, column, cell)
        if _kind_of_domain(cell):
            return [_task(columns, column, cell)]
    return [_task_by_shape(columns)]


def gold_types_of(columns: Columns) -> Set[str]:
    """Return which of the rewards' `gold_type`s a row may be, for a plain list of rewards."""
    if holds_tests(columns):
        return {"code"}
    # A column that should hold tests and does not is the code rewards' to report.
    types = {"code"} if columns_with_tests(columns) else set()
    gold = _gold_of(columns)
    is_answer = _is_plain(gold) or not _kind_of_structured_gold({"ground_truth": gold})
    return types | {"answer"} if is_answer else types


def _parallel_tasks(columns: Columns, column: str, domains: list[Any]) -> list[RowTask]:
    for name in _PARALLEL_GOLD_COLUMNS:
        golds = column_value(columns, name)
        if isinstance(golds, list) and len(golds) == len(domains):
            others = {**columns, **dict.fromkeys(_PARALLEL_GOLD_COLUMNS)}
            pairs = zip(domains, golds, strict=True)
            return [_task({**others, "ground_truth": gold}, column, domain) for domain, gold in pairs]
    if len(domains) == 1 or not any(map(_kind_of_domain, domains)):
        return [_task(columns, column, domains[0])]
    return [
        RowTask(
            RowKind.UNSCORABLE, columns, f"its {column}, which has no list of {len(domains)} golds beside it"
        )
    ]


def _task(columns: Columns, column: str, domain: Any) -> RowTask:
    kind = _kind_of_domain(domain)
    if kind is None:
        return _task_by_shape(columns)
    if column in _SLIME_COLUMNS and is_missing(columns.get("ground_truth")):
        columns = {**columns, "ground_truth": columns.get("label")}
    # slime, and NeMo Gym's agent of this name, pay only where all constraints are met.
    pays_all = column in _SLIME_COLUMNS or domain.lower().startswith("instruction_following")
    if (
        kind is RowKind.INSTRUCTIONS
        and pays_all
        and not any(column_value(columns, name) for name in _GRADING_MODES)
    ):
        columns = {**columns, "grading_mode": "binary"}
    return RowTask(
        _kind_of_code(columns) if kind is RowKind.CODE else kind, columns, f'its {column} "{domain}"'
    )


def _kind_of_domain(domain: Any) -> RowKind | None:
    return _look_up(domain) if isinstance(domain, str) and len(domain) <= _LONGEST_DOMAIN else None


@lru_cache(maxsize=1024)
def _look_up(domain: str) -> RowKind | None:
    # slime's prefix says to take the box first, which our rewards do anyway.
    name = domain.strip().lower().removesuffix("_simple_agent").removeprefix("boxed_")
    known = ((kind, pattern) for kind, patterns in _DOMAINS.items() for pattern in patterns)
    return next((kind for kind, pattern in known if fnmatchcase(name, pattern)), None)


def _task_by_shape(columns: Columns) -> RowTask:
    kind = _kind_by_shape(columns)
    # A mix may keep every kind of gold in a column where only math looks.
    if kind is RowKind.MATH and not _is_plain(gold := _gold_of(columns)):
        other = _kind_by_shape({"ground_truth": gold})
        if other is not RowKind.MATH:
            kind, columns = other, {**columns, "ground_truth": gold}
    return RowTask(kind, columns, "its columns")


def _gold_of(columns: Columns) -> Any:
    return next((gold for name in GOLD_COLUMNS if not is_missing(gold := column_value(columns, name))), "")


def _is_plain(gold: Any) -> bool:
    return isinstance(gold, str) and not gold.lstrip().startswith(("[", "{", "<", '"', "'"))


def _kind_by_shape(columns: Columns) -> RowKind:
    # These come before tests, since a call or a schema may well have a key `input`.
    if kind := _kind_of_structured_gold(columns):
        return kind
    if holds_tests(columns):
        return _kind_of_code(columns)
    if has_options(columns):
        return RowKind.MULTIPLE_CHOICE
    if has_aliases(columns) or isinstance(columns.get("target"), list):
        return RowKind.SHORT_ANSWER
    has_gold = any(not is_missing(column_value(columns, name)) for name in GOLD_COLUMNS)
    if not has_gold and columns_with_tests(columns):
        return RowKind.CODE
    has_rubric = any(isinstance(columns.get(name), list) and columns[name] for name in _RUBRIC_COLUMNS)
    return RowKind.JUDGED if has_rubric and not has_gold else RowKind.MATH


def _kind_of_structured_gold(columns: Columns) -> RowKind | None:
    if has_constraints(columns):
        return RowKind.INSTRUCTIONS
    if has_calls(columns):
        return RowKind.TOOL_CALLS
    return RowKind.JSON_SCHEMA if has_schema(columns) else None


def _kind_of_code(columns: Columns) -> RowKind:
    if columns.get("grader_files"):
        return RowKind.IOI
    # NeMo Gym pays only for a program that passes every test. verl and open-instruct pay the share.
    if column_value(columns, "verifier_metadata.unit_tests"):
        return RowKind.BINARY_CODE
    return RowKind.CODEFORCES if columns.get("official_tests") else RowKind.CODE
