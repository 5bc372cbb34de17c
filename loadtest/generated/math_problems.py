"""Math rollouts: right, wrong, corrected, hedged and cut off, in the layouts of common models."""

import random

from loadtest.generated.math_answers import KINDS, integer
from loadtest.generated.rollouts import Case, after_thinking, case, invented_name, reasoning, varied

# @ stands for the answer.
_BOXED = (
    "Thus, the final answer is:\n\\[\n\\boxed{@}\n\\]",
    "Therefore, the value we want is \\(\\boxed{@}\\).",
    "**Final Answer**\n\n$$\\boxed{@}$$",
    "### ✅ Final Answer:\n\n$$\n\\boxed{@}\n$$",
    "Final Answer: The final answer is $\\boxed{@}$. I hope it is correct.",
    "This simplifies to $@$.\n\nThe final answer is: $\\boxed{@}$",
    "So we obtain $\\boxed{@}$, which satisfies every condition of the problem.",
    "<answer>\n$\\boxed{@}$\n</answer>",
)
_UNBOXED = ("<answer> @ </answer>", "Answer: $@$", "The answer is $@$.", "**Answer:** \\(@\\)")
_WORD_PROBLEM = (
    "So NAME has @ apples left.\n#### @",
    "Therefore, NAME needs **@** tickets in total.",
    "In all, NAME walks @ miles.",
    "NAME pays $@ for the whole order.\nThe answer is @",
)
_IN_CHINESE = ("综上所述，答案为 $\\boxed{@}$。", "故答案为：$@$。", "**最终答案**\n\\[\n\\boxed{@}\n\\]")
_CORRECTED = (
    "This gives $\\boxed{OTHER}$.\n\nWait, I made a mistake in the last step. Redoing it gives $\\boxed{@}$."
)
_HEDGED = ("The answer is either $\\boxed{OTHER}$ or $\\boxed{@}$.", "The answer is $@$ or $OTHER$.")


def math_case(rng: random.Random, completions: int, chars: int, *, chinese: bool = False) -> Case:
    kind, a, b = rng.choice(KINDS), rng.randint(2, 90), rng.randint(2, 60)
    skill = rng.random()
    rows = []
    for _ in range(completions):
        is_right, wrong_a = rng.random() < skill, a + rng.randint(1, 4)
        answer, other = kind(a if is_right else wrong_a, b), kind(wrong_a if is_right else a, b)
        layout, commits = _layout(rng, chinese, is_number=kind is integer)
        spelled = answer[0] if layout in _WORD_PROBLEM else rng.choice(answer)
        final = layout.replace("@", spelled).replace("OTHER", other[0]).replace("NAME", invented_name(rng))
        text = _worked(rng, final, chars, chinese)
        if text.startswith("<think>") and rng.random() < 0.08:
            text, commits = text[: text.index("</think>") * 9 // 10], False
        rows.append((text, int(is_right and commits)))
    gold = kind(a, b)[0]
    if rng.random() < 0.15:
        gold = f"{reasoning(rng, 300)} Hence the result is $\\boxed{{{gold}}}$."
    return case("accuracy", {"solution": gold}, rows, kind.__name__)


def numeric_case(rng: random.Random, completions: int, chars: int) -> Case:
    gold = rng.randrange(2, 9999)
    answers = (gold + rng.choice((0, 0, 1, 10)) for _ in range(completions))
    rows = [(_worked(rng, f"<answer>{each}</answer>", chars, False), int(each == gold)) for each in answers]
    return case("numeric_answer", {"answer": f"{reasoning(rng, 150)}\n#### {gold}"}, rows, "number")


def _layout(rng: random.Random, chinese: bool, is_number: bool) -> tuple[str, bool]:
    """Return a closing passage, and whether it commits to one answer."""
    draw = rng.random()
    if chinese:
        return rng.choice(_IN_CHINESE), True
    if draw < 0.02 and is_number:
        return rng.choice(_HEDGED), False
    if draw < 0.04:
        return _CORRECTED, True
    if draw < 0.2:
        return rng.choice(_WORD_PROBLEM if is_number else _UNBOXED), True
    return rng.choice(_UNBOXED if draw < 0.3 else _BOXED), True


def _worked(rng: random.Random, final: str, chars: int, chinese: bool) -> str:
    """Return `final` after a think block and a summary, or after numbered steps."""
    if rng.random() < 0.5:
        summary = reasoning(rng, chars // 8, chinese=chinese)
        return after_thinking(rng, f"{summary}\n\n{final}", chars * 7 // 8, chinese=chinese)
    length, heading = varied(rng, chars), rng.choice(("{}. ", "**Step {}:** ", "## Step {}\n", ""))
    count = min(12, 1 + length // 250)
    steps = (heading.format(n + 1) + reasoning(rng, length // count, chinese=chinese) for n in range(count))
    return "\n\n".join([*steps, final])
