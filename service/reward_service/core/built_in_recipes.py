"""The recipes that every scorer has."""

from collections.abc import Mapping

from reward_service.core.recipes import BY_KIND
from reward_service.core.schema import RewardEntry, Rewards


def _weighted(**weights: float) -> list[str | RewardEntry]:
    return [{"name": name, "weight": weight} for name, weight in weights.items()]


DEFAULT_RECIPE = "math"
_QUALITY = [
    "The response does all that the request asks for, and does not merely announce it.",
    "The response addresses the request, and holds no error of fact or of reasoning.",
    "The response addresses the request clearly, with no filler or needless repetition.",
]
_REWARD_OF_KIND: dict[str, Rewards] = {
    "math": ["accuracy"],
    "code": ["code"],
    "binary_code": ["binary_code"],
    "codeforces": ["cf_code"],
    "ioi": ["ioi_code"],
    "instructions": ["instructions"],
    "tool_calls": ["tool_calls"],
    "json_schema": ["json_schema"],
    "short_answer": ["short_answer"],
    "short_answer_f1": [{"name": "short_answer", "label": "short_answer_f1", "params": {"metric": "f1"}}],
    "multiple_choice": ["multiple_choice"],
    "judged": ["llm_judge"],
    "open_ended": [{"name": "llm_judge", "label": "llm_judge_quality", "params": {"criteria": _QUALITY}}],
}
RECIPES: Mapping[str, Rewards] = {
    "math": _weighted(accuracy=1.0, format=0.1, tag_count=0.1),
    "open-r1-math": _weighted(accuracy=1.0, format=1.0, tag_count=1.0),
    "code": _weighted(code=1.0, format=0.1),
    "codeforces": _weighted(cf_code=1.0, code_format=0.1),
    "numeric": _weighted(numeric_answer=1.0, graded_format=1.0, truncation_penalty=1.0),
    "auto": {"by": BY_KIND, "routes": _REWARD_OF_KIND},
}
