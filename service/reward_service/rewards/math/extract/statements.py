"""The value that a sentence plainly states. A value that it only mentions is never returned."""

import re

from reward_service.rewards.math.extract import wording
from reward_service.rewards.math.extract.spans import EDGE, NO_NUMBER, OR, TextSpan, values_in
from reward_service.rewards.math.parse.values import Kind

_EQUATION = re.compile(r"[=≈]|\\approx")
_HAS_UNIT = re.compile(r"(?:^|= \**)\\?[$€£]\d[^$]*$|(?:%|[a-z]{2})$")
_VARIABLE = re.compile(
    r"(?!\W*pi)[\s$*\\()]*+(?:[a-zA-Z]{1,3}|alpha|theta|lambda)(?:_\S{1,4}?|\([a-z]\))?\W*+"
)
_FEW_LETTERS = re.compile(r"(?!no|the)(?:[a-z]\)?|[a-zA-Z]{1,3})")
# Elsewhere a capital letter is a point or a curve.
_CHOOSES = re.compile(
    r"option|choice|answer|correct|choose|选|[(*][A-J][)*]|\b[A-J]\W*$|^\W*[A-J][.):]", re.I
)
_WEIGHS_OPTION = re.compile(r"\W*+(?:is|does|has|\w+n't)\b(?! (?:the )?(?:correct|right|be\w+))|.*\bwould\b")
# "Monday, Tuesday" is a list, while "Yes, it does" has a remark. One that offers another answer stays.
_REMARK = re.compile(
    rf"(?:[,;，；](?! ?\w+\W*(?:,|$))|(?<!\\)\(|\s[-–—]\s|\b(?:because|since)\b)(?!.*(?:{OR}|maybe|but))"
)
_BEFORE_WORDS = re.compile(
    r"(?i)(?!\W*(?:yes|no|true|false)\**[,.!;:]).*?(?:\b(?:is|are|was|be|it's)\b|[是为])"
)
_WINNER = re.compile(rf"\s*(?:\w+, )?([A-Z][a-z]+) \w+ the (?:most|least|[a-z]+est)\b(?!.*(?:{OR}))")
# "The answer is 12% of the rest" only says how to find it.
_SHARE_OF = re.compile(r"(?:%|(?<=percen)t)[*$]* of ")
_MAX_WORDS = 4


def leading_value(sentence: str, kind: Kind) -> TextSpan | None:
    """Return the value that fills the sentence's first clause, as after "The answer is"."""
    if kind is Kind.WORDS:
        return _phrase(sentence, 0)
    for value in values_in(sentence, kind)[:1]:
        return _whole(sentence, value, kind) if wording.NO_WORDS.match(sentence, 0, value.start) else None
    return TextSpan(bare, 0, len(sentence)) if _FEW_LETTERS.fullmatch(bare := sentence.strip(EDGE)) else None


def stated_value(sentence: str, kind: Kind, *, may_be_bold: bool = False) -> TextSpan | None:
    """Return the value that the last main clause states. With `may_be_bold`, emphasis stands for a verb."""
    if sentence.rstrip(" *\n").endswith(("?", "？")) or (
        kind is Kind.CHOICE and not _CHOOSES.search(sentence)
    ):
        return None
    if kind is Kind.WORDS:
        return _stated_words(sentence)
    values = values_in(sentence, kind)
    stated, position = None, 0
    for value in values:
        # The x of "the value of $x$ is 5" is only a name, but the n of "so it is $n$" is a value.
        if kind is Kind.MATH and value is not values[-1] and _VARIABLE.fullmatch(value.text):
            continue
        if not stated or (kind is Kind.MATH and wording.MAIN_CLAUSE.search(sentence, position, value.start)):
            stated = _stated(sentence, value, kind, may_be_bold=may_be_bold)
        position = value.end
    return None if stated and is_reserved(sentence, stated) else stated


def mentions_a_value(sentence: str, kind: Kind) -> bool:
    values = values_in(sentence, kind)
    return kind is Kind.WORDS or any(
        kind is Kind.CHOICE or not _VARIABLE.fullmatch(each.text) for each in values
    )


def is_asserted(lead: str) -> bool:
    """Return whether the clause that ends a lead-in is free of denial and doubt."""
    clause = wording.BEFORE_CLAUSE.sub("", lead, count=1)
    if "nswer" in clause and wording.NOT_OF_THE_ANSWER.search(clause):
        return False
    return bool(wording.MEASURE.match(clause)) or not wording.DOUBT.search(clause)


def is_reserved(sentence: str, value: TextSpan) -> bool:
    """Return whether the rest of the sentence takes a number back, or makes it one case of several."""
    reservations = (wording.REJECTION, wording.CONDITION)
    return not value.text.isalpha() and any(each.search(sentence, value.end) for each in reservations)


def with_label(text: str, value: TextSpan) -> TextSpan:
    """Return the value with the unit or noun after it."""
    label = wording.LABEL.match(text, value.end)
    return TextSpan(f"{value.text} {label[1].replace('*', '')}", value.start, label.end()) if label else value


def _stated(sentence: str, value: TextSpan, kind: Kind, *, may_be_bold: bool) -> TextSpan | None:
    """Return the value if its clause has one of the shapes that state a value."""
    lead, rest = sentence[: value.start], sentence[value.end :]
    clause = wording.BEFORE_CLAUSE.sub("", lead, count=1)
    if not is_asserted(lead) or (kind is Kind.CHOICE and _WEIGHS_OPTION.match(rest)):
        return None
    if wording.ABOUT_THE_WORK.match(rest) and lead.strip(EDGE) and not wording.CONCLUSION.search(lead):
        return None
    if wording.FOREIGN_ANSWER.fullmatch(clause):
        return value if rest.strip(EDGE + "()") in ("", "です", "입니다") else None
    if NO_NUMBER.fullmatch(value.text):
        return value
    is_equation, is_bold = bool(_EQUATION.search(value.text)), bool(wording.BOLD.search(lead))
    if verb := wording.VERB.search(clause):
        is_stated = not wording.SUBORDINATE.match(clause[: verb.start()])
    elif wording.NO_WORDS.match(clause):
        if (is_bold and rest.startswith("** was the")) or (
            wording.CONCLUSION.match(lead.lstrip(EDGE)) and wording.COUNTED.match(rest)
        ):
            return value
        end = wording.CLAUSE_END.match(rest)
        comes_first = "," not in lead or wording.CONCLUSION.fullmatch(lead.rpartition(",")[0].strip(EDGE))
        is_alone = bool(comes_first) and not (lead.strip(EDGE + "(") and rest.strip(EDGE + ")"))
        is_stated = is_equation or is_alone or bool(end and end["answer"])
    else:
        is_stated = (
            value.text[0] in "=≈"
            or (is_bold and (may_be_bold or lead.endswith((" in **", " at **"))))
            or (lead.rstrip(" *\n").endswith(":") and (is_equation or value.text[0] in "$\\"))
            or bool(
                wording.DEED.match(clause) and (wording.LABEL.match(rest) or _HAS_UNIT.search(value.text))
            )
        )
    return _whole(sentence, value, kind) if is_stated else None


def _whole(sentence: str, value: TextSpan, kind: Kind) -> TextSpan | None:
    """Return the value with its unit or noun, if its clause ends there. "6 more than 10" is not 6."""
    whole = value if kind is Kind.CHOICE else with_label(sentence, value)
    if kind is Kind.CHOICE or wording.CLAUSE_END.match(sentence, whole.end):
        return whole
    if _SHARE_OF.match(sentence, whole.end - 1) and wording.NO_WORDS.match(sentence, 0, value.start):
        return None
    is_measured = whole != value or _HAS_UNIT.search(value.text)
    return whole if is_measured and wording.CLAUSE_END_AFTER_A_NOUN.match(sentence, whole.end) else None


def _phrase(sentence: str, start: int) -> TextSpan | None:
    remark = _REMARK.search(sentence, start + 2)
    end = remark.start() if remark else len(sentence)
    return TextSpan(text, start, end) if (text := sentence[start:end].replace("**", "").strip(EDGE)) else None


def _stated_words(sentence: str) -> TextSpan | None:
    if winner := _WINNER.match(sentence):
        return TextSpan(winner[1], *winner.span(1))
    lead = before[0] if (before := _BEFORE_WORDS.match(sentence)) else ""
    phrase = _phrase(sentence, len(lead))
    return phrase if phrase and len(phrase.text.split()) <= _MAX_WORDS and is_asserted(lead) else None
