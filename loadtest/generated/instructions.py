"""IFEval rows, with essays that are edited to meet or to break each constraint."""

import json
import random
from collections.abc import Callable
from typing import Any, NamedTuple

from loadtest.generated.rollouts import Case, case

_DETERMINERS = "the the a our their every this that one some"
_ADJECTIVES = "quiet busy small local public narrow friendly careful modern bright distant popular simple"
_PLACES = "market garden library station bridge school kitchen museum street river farm office hospital park"
# The words of a sentence, in order. So many choices keep an essay from reading as a loop.
_SLOTS = [
    choices.split()
    for choices in (
        "The Our Their Every This That One Each",
        _ADJECTIVES,
        "visitor teacher family farmer student driver neighbour doctor painter team council engineer",
        "often rarely always usually gladly sometimes never finally also still slowly soon",
        "enjoys visits describes improves remembers supports leaves finds repairs praises passes cleans",
        _DETERMINERS,
        _ADJECTIVES,
        _PLACES,
        "near behind beside beyond opposite with without before after and",
        _DETERMINERS,
        _ADJECTIVES,
        _PLACES,
    )
]
# None of these is in a slot.
_KEYWORDS = ("lantern", "harvest", "compass", "velvet", "orchard", "thunder", "marble", "voyage")
_ENDING = "Is there anything else I can help with?"


class Constraint(NamedTuple):
    name: str
    kwargs: dict[str, Any]
    # Given the text so far and whether to meet the constraint, returns the new text.
    edit: Callable[[str, bool], str]


def _prose(rng: random.Random, sentences: int) -> str:
    """Each sentence has 12 words, and no comma."""
    return " ".join(" ".join(map(rng.choice, _SLOTS)) + "." for _ in range(sentences))


def _bodies(rng: random.Random, size: int) -> list[Constraint]:
    """Return the constraints that decide the essay's build. Their edits replace the text."""
    n, word = rng.randint(2, 5), rng.choice(("Today", "Meanwhile", "Finally"))

    def parts(met: bool, form: str, divider: str) -> str:
        count = n if met else n - 1
        return divider.join(form.format(at + 1, _prose(rng, 1 + size // n)) for at in range(count))

    def as_json(_: str, met: bool) -> str:
        document = json.dumps({"summary": _prose(rng, size), "rating": n}, indent=2)
        return rng.choice((document, f"```json\n{document}\n```")) if met else f"Here it is:\n{document}"

    return [
        Constraint(
            "length_constraints:number_words", {"relation": "at least", "num_words": 20 * size + 100},
            lambda _, met: _prose(rng, 2 * size + 10 if met else size),
        ),
        Constraint(
            "length_constraints:number_sentences", {"relation": "less than", "num_sentences": size + 15},
            lambda _, met: _prose(rng, size if met else size + 15),
        ),
        Constraint(
            "length_constraints:number_paragraphs", {"num_paragraphs": n},
            lambda _, met: parts(met, "{1}", "\n\n***\n\n"),
        ),
        Constraint(
            "detectable_format:number_bullet_lists", {"num_bullets": n},
            lambda _, met: f"{_prose(rng, 1)}\n\n" + parts(met, rng.choice(("* {1}", "- {1}")), "\n"),
        ),
        Constraint(
            "detectable_format:multiple_sections", {"section_spliter": "Section", "num_sections": n},
            lambda _, met: parts(met, "Section {0}\n{1}", "\n\n"),
        ),
        Constraint(
            "combination:two_responses", {},
            lambda _, met: _prose(rng, size) + ("\n******\n" if met else "\n\n") + _prose(rng, size + 1),
        ),
        Constraint(
            "length_constraints:nth_paragraph_first_word",
            {"num_paragraphs": n, "nth_paragraph": 2, "first_word": word.lower()},
            lambda _, met: parts(met, f"{word} we begin again. {{1}}", "\n\n"),
        ),
        Constraint("detectable_format:json_format", {}, as_json),
    ]  # fmt: skip


def _contents(rng: random.Random) -> list[Constraint]:
    """Return the constraints on what the essay holds. Their edits lengthen its first sentence."""
    n, (word, second) = rng.randint(2, 4), rng.sample(_KEYWORDS, 2)

    def adding(if_met: str, if_not: str) -> Callable[[str, bool], str]:
        return lambda text, met: text.replace(".", f" {if_met if met else if_not}.", 1)

    def repeating(piece: str) -> Callable[[str, bool], str]:
        return adding(" and ".join([piece] * n), " and ".join([piece] * (n - 1)))

    return [
        Constraint("keywords:existence", {"keywords": [word, second]}, adding(f"{word} or {second}", word)),
        Constraint("keywords:forbidden_words", {"forbidden_words": [word]}, adding(second, f"by the {word}")),
        Constraint(
            "keywords:frequency", {"keyword": word, "relation": "at least", "frequency": n}, repeating(word)
        ),
        Constraint(
            "keywords:letter_frequency", {"letter": "z", "let_relation": "at least", "let_frequency": n},
            repeating("zeal"),
        ),
        Constraint("detectable_content:number_placeholders", {"num_placeholders": n}, repeating("[address]")),
        Constraint(
            "detectable_format:number_highlighted_sections", {"num_highlights": n}, repeating("*rest*")
        ),
        Constraint("punctuation:no_comma", {}, adding("as well", "as well, of course")),
    ]  # fmt: skip


def _frames(rng: random.Random) -> list[Constraint]:
    """Return the constraints on the essay's start, end or letter case."""

    def framing(if_met: str, if_not: str = "{}") -> Callable[[str, bool], str]:
        return lambda text, met: (if_met if met else if_not).format(text)

    return [
        Constraint("detectable_format:title", {}, framing("<<Life in Town>>\n{}", "# Life in Town\n{}")),
        Constraint(
            "detectable_content:postscript", {"postscript_marker": "P.S."},
            framing(f"{{}}\nP.S. {_prose(rng, 1)}"),
        ),
        Constraint(
            "startend:end_checker", {"end_phrase": _ENDING},
            framing(f"{{}} {_ENDING}", f"{{}} {_ENDING} Thank you."),
        ),
        Constraint("startend:quotation", {}, framing('"{}"')),
        Constraint("change_case:english_lowercase", {}, lambda text, met: text.lower() if met else text),
        Constraint("change_case:english_capital", {}, lambda text, met: text.upper() if met else text),
    ]  # fmt: skip


# These mind the exact text, so a frame would change their verdict.
_UNFRAMED = ("detectable_format:json_format", "detectable_format:multiple_sections")


def instructions_case(rng: random.Random, completions: int, chars: int) -> Case:
    """Here `chars` is the length of the essay, and there is no reasoning."""
    size = max(2, chars // 85)
    body, content, frame = (rng.choice(each) for each in (_bodies(rng, size), _contents(rng), _frames(rng)))
    chosen = rng.choice(
        ([body], [content], [frame], [body, content], [content, frame], [body, content, frame])
    )
    if body in chosen and body.name in _UNFRAMED:
        chosen = [body]
    rows = []
    for _ in range(completions):
        text = "" if body in chosen else "\n\n".join(_prose(rng, 4) for _ in range(1 + size // 4))
        met = [rng.random() < 0.7 for _ in chosen]
        for constraint, is_met in zip(chosen, met, strict=True):
            text = constraint.edit(text, is_met)
        rows.append((text, sum(met) / len(met)))
    columns = {
        "prompt": f"Write an essay on this: {_prose(rng, 2)}",
        "instruction_id_list": [each.name for each in chosen],
        "kwargs": [each.kwargs for each in chosen],
    }
    return case("instructions", columns, rows, "ifeval/generated")
