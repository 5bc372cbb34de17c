"""Questions with a short answer, with options, or for a judge."""

import random

from loadtest.generated.rollouts import Case, after_thinking, case, invented_name, reasoning

_ANSWER_LAYOUTS = (
    *["<answer> {} </answer>"] * 4, "<answer>{}.</answer>", "Answer: {}", "**Answer:** {}", "{}",
    "The answer is {}.", "\\boxed{{\\text{{{}}}}}", "The sources agree on this.\n\nFinal answer: **{}**",
)  # fmt: skip
_CHOICE_LAYOUTS = (
    "{letter}", "The answer is ({letter}).", "\\boxed{{{letter}}}", "<answer>{letter}</answer>",
    "Answer: {letter}", "**Answer: {letter}**", "The correct answer is **{letter}. {text}**.",
    "{letter}) {text}", '{{"answer": "{letter}"}}', "The best answer is {letter}.", "答案：{letter}",
    "Option {other} does not fit the question.\n\nTherefore, the answer is $\\boxed{{\\text{{{letter}}}}}$.",
)  # fmt: skip
_MONTHS = ["January", "March", "April", "June", "July", "September", "October", "December"]


def _aliases(rng: random.Random, kind: str) -> list[str]:
    first, last, number = invented_name(rng), invented_name(rng), rng.randrange(1000, 2024)
    day, month = rng.randint(1, 28), rng.choice(_MONTHS)
    return {
        "person": [f"{first} {last}", f"{first[0]}. {last}"],
        "place": [f"the {first} River", first],
        "title": [f"The {first} of {last}"],
        "year": [f"{number}"],
        "date": [f"{month} {day}, {number}", f"{day} {month} {number}"],
        "amount": [f"{number * 37:,} km"],
    }[kind]


def short_answer_case(rng: random.Random, completions: int, chars: int) -> Case:
    kind = rng.choice(("person", "person", "place", "title", "year", "date", "amount"))
    aliases = _aliases(rng, kind)
    rows = []
    while len(rows) < completions:
        right, wrong = rng.choice(aliases), _aliases(rng, kind)[0]
        if wrong not in aliases:
            answers = [(right, 1), (right.lower(), 1), (wrong, 0), (f"{wrong} or {right}", 0)]
            ((answer, label),) = rng.choices(answers, weights=(8, 2, 9, 1))
            rows.append((after_thinking(rng, rng.choice(_ANSWER_LAYOUTS).format(answer), chars), label))
    columns = {"data_source": "searchR1_nq", "reward_model": {"ground_truth": {"target": aliases}}}
    return case("short_answer", columns, rows, kind)


def multiple_choice_case(rng: random.Random, completions: int, chars: int) -> Case:
    letters = "ABCDEFGHIJ"[: rng.choice((4, 4, 5, 10))]
    form = rng.choice(("{name} {n}", "{n} mol/L", "It raises the level of {name} by {n}%"))
    options = [form.format(name=invented_name(rng), n=n) for n in rng.sample(range(2, 99), len(letters))]
    gold = rng.choice(letters)
    rows = []
    for _ in range(completions):
        letter = rng.choice((gold, rng.choice(letters)))
        other = rng.choice(letters.replace(letter, ""))
        hedges = rng.random() < 0.04
        layout = "The answer is {letter} or {other}." if hedges else rng.choice(_CHOICE_LAYOUTS)
        final = layout.format(letter=letter, other=other, text=options[letters.index(letter)])
        rows.append((after_thinking(rng, final, chars), int(letter == gold and not hedges)))
    return case("multiple_choice", {"options": options, "answer": gold}, rows, "options")


def judged_case(rng: random.Random, completions: int, chars: int) -> Case:
    """The labels are those of the stand-in judge, which accepts a response that holds "indeed"."""
    name = invented_name(rng)
    rows = [
        (after_thinking(rng, f"{reasoning(rng, 200)} It is {('not', 'indeed')[label]} {name}.", chars), label)
        for label in rng.choices((0, 1), k=completions)
    ]
    return case("llm_judge", {"question": reasoning(rng, 200), "answer": name}, rows, "reference")
