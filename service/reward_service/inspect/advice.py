"""From a batch's figures to what should be done about them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from reward_service.core.reasons import Reason

TOO_HARD_BELOW = 0.2
TOO_EASY_ABOVE = 0.6
SOLVED_ABOVE = 0.95
MAX_DEAD_SHARE = 0.3
MAX_NULL_RATE = 0.05
MAX_TRUNCATED_RATE = 0.1
MAX_ORPHAN_RATE = 0.05
MAX_INVERTED_SHARE = 0.05

_NULL_ADVICE: dict[str, str] = {
    Reason.NOT_APPLICABLE: "For a mix of kinds, pass --rewards auto. Else name the golds with --gold-column.",
    Reason.BAD_REFERENCE: "Fix the gold or tests column; `reward-service audit --clean` drops the bad rows.",
}
_FAULT_ADVICE = "The fault is the service's: run `reward-service doctor`."


@dataclass(frozen=True)
class Finding:
    name: str
    evidence: str
    advice: str


def find_problems(
    *,
    accuracy: float | None,
    dead_share: float,
    single_share: float,
    nulls: Mapping[str, float],
    truncated_rate: float,
    orphan_rate: float,
    has_grader: bool,
    inverted_share: float,
) -> Iterator[Finding]:
    """Yield the findings, with faults of the set-up first, since those distort the other figures."""
    yield from many_nulls(nulls)
    if truncated_rate > MAX_TRUNCATED_RATE:
        evidence = f"{truncated_rate:.0%} of the completions are truncated, or never end their reasoning."
        yield Finding("many truncations", evidence, "Raise the length limit for completions.")
    if orphan_rate > MAX_ORPHAN_RATE:
        evidence = f"{orphan_rate:.0%} of the completions close a <think> that they never opened."
        advice = "The chat template prefills <think>: fix it, or pass that text as `prefill`."
        yield Finding("orphan </think>", evidence, advice)
    if not has_grader:
        evidence = "No reward of the recipe tells right from wrong."
        yield Finding("no correctness reward", evidence, "Add one, such as accuracy or code.")
    if inverted_share > MAX_INVERTED_SHARE:
        evidence = (
            f"In {inverted_share:.0%} of the groups that have both, a wrong completion outranks a right one."
        )
        advice = "Lower the weights of the rewards that need no right answer, or gate them with only_if."
        yield Finding("wrong outranks right", evidence, advice)
    if accuracy is not None:
        yield from _difficulty(accuracy)
    if dead_share > MAX_DEAD_SHARE:
        evidence = f"In {dead_share:.0%} of the groups every completion gets the same total."
        advice = "Raise the temperature, add a graded format reward, or sample dynamically."
        if single_share > MAX_DEAD_SHARE:
            advice = (
                "Many groups have one completion: sample several, or name the prompt with --prompt-column."
            )
        yield Finding("dead groups", evidence, advice)


def many_nulls(nulls: Mapping[str, float]) -> Iterator[Finding]:
    """Yield a finding if too many completions have no total. `nulls` has their share for each reason."""
    if sum(nulls.values()) > MAX_NULL_RATE:
        reason = max(nulls, key=nulls.__getitem__)
        evidence = f"{sum(nulls.values()):.0%} of the completions have no total, mostly for {reason}."
        yield Finding("many nulls", evidence, _NULL_ADVICE.get(reason, _FAULT_ADVICE))


def _difficulty(accuracy: float) -> Iterator[Finding]:
    evidence = f"Accuracy is {accuracy:.0%}."
    if accuracy < TOO_HARD_BELOW:
        yield Finding(
            "too hard",
            evidence,
            "Use easier problems, or do SFT first: `reward-service filter` picks either.",
        )
    elif accuracy > SOLVED_ABOVE:
        yield Finding("little room left", evidence, "Stop, or move on to harder problems.")
    elif accuracy > TOO_EASY_ABOVE:
        yield Finding(
            "little room left", evidence, "Use harder problems: `reward-service filter` picks them."
        )
