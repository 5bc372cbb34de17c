"""The `box` extractor. A box is read whole, with whatever math or scale word it stands with."""

import re
from collections import deque
from functools import lru_cache

from reward_service.rewards.math.extract.candidates import MAX_CANDIDATES, Candidate, Shape
from reward_service.rewards.math.extract.spans import TextSpan, lead_in
from reward_service.rewards.math.extract.statements import with_label
from reward_service.rewards.math.limits import CACHE_ENTRIES, MAX_ANSWER_CHARS
from reward_service.rewards.math.parse.notation import FUNCTIONS, braced
from reward_service.rewards.math.parse.number_words import SPELLED_NUMBER
from reward_service.rewards.math.parse.values import Kind

_MAX_BOX_CHARS = 4 * MAX_ANSWER_CHARS
_FORMULA_CHARS = 60

_BOX_OPENS = re.compile(r"\\(?:boxed|fbox|framebox)(?!\s*+\{\s*+\})")
_BOX_CONTENT = re.compile(rf"\s*+\{{({braced()})\}}| ++([^\s${{}}\\]{{1,40}}(?<!\.))")
_TOKEN_BOX = re.compile(r"<\|begin_of_box\|>((?:[^<]++|<(?!\|))*+)<\|end_of_box\|>")
PLACEHOLDER = re.compile(
    r"(?i)[\s?.…_{}~]*+|\\(?:phantom|hspace)\{[^{}]*+\}|\\(?:[,; ]|q?quad|[lc]?dots|square)"
    r"|(?:\\text\{)?\W{0,3}(?:(?:your|final|the|my) ){0,2}(?:answer|result)(?: here)?\W{0,3}"
)
# A quote that is still open at the box, or a backslash that escapes the box's own.
_IN_A_STRING = re.compile(r"""(?:["'][^"'\n]*+|\\)\Z""")
# The last words before a box deny it or work on it, or its clause calls it a mistake.
_DENIED = re.compile(
    r"(?:\b(?:not|isn't|rather than|twice|double|negative|minus|plus|times|to the power|answer is \w+ than"
    r"|(?:\d+|one) (?:over|\w+ed by)|(?:instead|half|square|root|reciprocal) of)|不是)(?:[ $*]|\\\()*+\Z"
)
_CALLED_A_MISTAKE = re.compile(
    r"(?:(?:wrong|mistaken|incorrect|erroneous)ly|tempting to|(?:common|usual|typical|frequent) error"
    r"|\b(?:[Aa]n?|[Oo]ne|common|usual) (?:\w+ ){0,2}(?:mistake|trap|slip|(?:wrong|incorrect) a\w+))"
    r"\b(?!.* (?:but|so|and|correct) )[^,;\n]*+\Z"
)
# Far quicker to rule out than the pattern above.
_NAMES_A_FAULT = re.compile("wrong|mistake|incorrect|erro|tempting|trap|slip")
_DISOWNED_AFTER = re.compile(
    r"(?:(?<![A-J]\})(?:[\s$*,]|\\[)\]])*+(?:which |but that )?(?:is|was|would be)"
    r" (?:wrong|incorrect|not the answer|an? (?:\w+ )?(?:mistake|error|trap)))"
)

# In these patterns \0 stands for the box. Its formula ends at a word, a delimiter, a relation or punctuation.
_FORMULA_END = re.compile(
    r"""\\(?: (?:text|math|mbox|boxed|begin|end|tag|label|[hv]space|color)[a-z]*+\s*+\{[^{}\0]*+\}
          | [()\[\]\\] | (?:q?quad|\w*arrow|to|implies|iff|therefore|approx|equiv|sim(?:eq)?|[lgn]eq?|in
            | \w*square|checkmark|qed|boxed|fbox|text\w*|math\w+)(?![a-zA-Z]) )
    | (?<![\\a-zA-Z])(?!(?:FUNCTIONS|sqrt|pi)\b)(?:[a-zA-Z'’]{2,}|[aAI](?=\ [a-z$\\\0]))
    | (?<!\\)(?:[$;]|(?<![\d\0])[.:]|[.:](?![\d\0])|,(?!\}?\d{3}|[^()\[\]$=\n]*(?<!\\)[)\]]))
    | (?<=\0)(?:\s|\\[ ,;])++(?=\(|\d(?!00)|(?!pi\b)[a-wyzA-Z]) | [=<>&?"`\n\#] | \*\*
    | (?<!\\)!(?!\$|\\\)) | [^\0-\x7f×÷·−±√π²³°½]
    """.replace("FUNCTIONS", FUNCTIONS),
    re.VERBOSE,
)
# What may stand beside a box and leave its value alone: a bullet, a part's label, layout, brackets.
_LAYOUT = r"\\(?:[,;:! $]|displaystyle|left|right|[lL]arge|[bB]igg?|underline|bf|boldsymbol)|[\s~*_(){}\[\]]"
_ALONE = re.compile(rf"\s*+(?:-\s|\(?\w\)\s)?(?:{_LAYOUT})*+\0(?:{_LAYOUT}|-(?!\S))*+")
_ARITHMETIC_IN_WORDS = re.compile(
    r"(?i)(?:[ *~(]|\\[ ,;]|\\(?:text|mathrm)\{|,? in(?= \w+ions))*+((?:hundred|thousand|\w+illion|dozen|lakh"
    r"|crore|squared|cubed|factorial|doubled|halve[ds]|thirds|(?:four|fif|six|seven|eigh|nin|ten)ths)(?:th)?s?"
    r"\b|[万亿]|的[平立]方|的一半|的\w倍|or (?:more|less)|and \w+ (?:half|third|quarter)s?"
    r"|\$\\(?:pi|sqrt)[^$]*+|(?:raised )?to the (?:power|\w+(?:th|rd))[\w $]*+"
    r"|(?:plus|minus|times|over|out of|point|\w+ed by|(?:more|less) than)"
    rf" \$?(?:\d++|{SPELLED_NUMBER})\b(?! [a-z]))"
)
_UNIT_IN_A_FORMULA = re.compile(
    r"(?:(?:[ ~/]|\\[ ,;])*+(?:\\(?:text|mathrm)\{[^{}]*+\}|\w{1,3}(?=[/^])|(?<=/)\w++|\^\{?-?\d\}?))++"
)


def boxes(text: str, shape: Shape) -> list[Candidate]:
    """Return what each box says."""
    found: list[Candidate] = []
    for box in closed_boxes(text):
        value = box
        if _is_disowned(text, box):
            value = box._replace(text="")
        elif shape.kind is Kind.MATH and shape.parts == 1:
            value = _with_its_words(text, _with_its_formula(text, box, found[-1].end if found else 0), shape)
        found.append(Candidate(*value, "box", box.text if value.text in box.text else ""))
    return found


def closed_boxes(text: str) -> list[TextSpan]:
    """Return the content and place of the closed boxes, but for placeholders and what a program prints."""
    found: list[TextSpan] = []
    for opening in deque(_BOX_OPENS.finditer(text), MAX_CANDIDATES):
        is_nested = bool(found) and opening.start() < found[-1].end
        if not is_nested and (box := _BOX_CONTENT.match(text, opening.end(), opening.end() + _MAX_BOX_CHARS)):
            found.append(TextSpan((box[1] or box[2] or "").strip(), opening.start(), box.end()))
    found = found or [
        TextSpan(box[1], *box.span()) for box in deque(_TOKEN_BOX.finditer(text), MAX_CANDIDATES)
    ]
    return [
        box
        for box in found
        if not PLACEHOLDER.fullmatch(box.text)
        and not (is_in_code(text, box.start) and _IN_A_STRING.search(lead_in(text, box.start)))
    ]


def is_in_code(text: str, position: int) -> bool:
    return "`" in text and text.startswith("```py", max(0, text.rfind("```", 0, position)))


def _is_disowned(text: str, box: TextSpan) -> bool:
    lead = lead_in(text, box.start).rpartition(",")[2]
    return bool(_DISOWNED_AFTER.match(text, box.end)) or _disowns(lead)


# Completions lead up to their boxes in the same few ways.
@lru_cache(CACHE_ENTRIES)
def _disowns(lead: str) -> bool:
    return bool(
        _DENIED.search(lead[-25:]) or (_NAMES_A_FAULT.search(lead) and _CALLED_A_MISTAKE.search(lead))
    )


def _with_its_formula(text: str, box: TextSpan, floor: int) -> TextSpan:
    """Return the whole of `2^{\\boxed{6}}`. The box of `\\boxed{6} + 2 = 8` is an unknown, and stays so."""
    start, end = box.start, box.end
    for opening, closing in (("$", "$"), ("\\(", "\\)")):
        is_wrapped = text.endswith(opening, 0, start) and text.startswith(closing, end)
        if is_wrapped and not text.endswith("\\$", 0, start):
            start, end = start - len(opening), end + len(closing)
    before = text[max(floor, start - _FORMULA_CHARS) : start]
    before = before[max(0, *map(before.rfind, ("\n", "=", " is "))) :].replace("\0", "")
    window = f"{before}\0{text[end : end + _FORMULA_CHARS]}"
    if not (formula := _formula_around(window)):
        return TextSpan(box.text, start, end)
    content = f"({box.text})" if re.search("[-+]", box.text) else box.text
    return TextSpan(formula.replace("\0", content).strip(), start, end + len(formula.partition("\0")[2]))


@lru_cache(CACHE_ENTRIES)
def _formula_around(window: str) -> str:
    """Return the formula that the box is a part of, or "" if it stands alone or as an unknown."""
    place, left, right = window.index("\0"), 0, len(window)
    for stop in _FORMULA_END.finditer(window):
        if stop.start() > place:
            right = stop.start()
            break
        left = stop.end()
    formula = window[left:right]
    is_unknown = window.startswith("=", right) and not formula.rstrip().endswith("\0")
    return "" if is_unknown or _ALONE.fullmatch(formula) else formula


def _with_its_words(text: str, box: TextSpan, shape: Shape) -> TextSpan:
    """Return the box with the words after it that change its value, or with its unit if the gold has one."""
    if words := _ARITHMETIC_IN_WORDS.match(text, box.end):
        return TextSpan(f"{box.text} {words[1]}", box.start, words.end())
    if shape.has_unit and (unit := _UNIT_IN_A_FORMULA.match(text, box.end)):
        return TextSpan(box.text + unit[0], box.start, unit.end())
    return with_label(text, box) if shape.has_unit else box
