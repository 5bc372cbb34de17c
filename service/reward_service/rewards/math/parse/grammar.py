"""Parses plain arithmetic: numbers, variables, powers and the common functions. It declines the rest."""

import re
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from reward_service.rewards.math.limits import MAX_NUMBER_BITS, TooExpensiveError, budget
from reward_service.rewards.math.parse.notation import DEGREE, FUNCTIONS, GREEK, multiplies_vectors
from reward_service.rewards.math.parse.tree import BOUND, Node, Tree, node, substituted, variables_in
from reward_service.rewards.math.parse.vector_products import NoSuchProductError, in_coordinates

if TYPE_CHECKING:
    from lark import Lark

_DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# The change Delta x is one variable.
_LETTER = rf"(?:\\Delta\ ?(?=[a-zA-Z]|\\(?:{GREEK})))?(?:[a-zA-Z]|\\(?:{GREEK}|ell|hbar)(?![a-zA-Z]))"
_SUBSCRIPT = r"(?:_(?:\\[a-zA-Z]+|\{[^{}]+\}))?"
# x', x_1', x'_1 and x^* are variables of their own.
_MARKS = rf"'*{_SUBSCRIPT}'*(?:\^\*|\^\{{\ ?(?:\*|\\star|\\dagger)\ ?\}})?"
# `u(t)`, `I(0)` and `f(x, y)` are values of an unknown function, not products.
_ARGUMENT = rf"\ ?(?:[0-9]+|{_LETTER})\ ?"
_ARGUMENTS = rf"(?:\ ?\({_ARGUMENT}(?:,{_ARGUMENT})*\))?"
_ACCENTS = "bar|hat|dot|ddot|tilde|vec|overline|overrightarrow"
_ACCENTED = rf"\\(?:{_ACCENTS})\{{\ ?(?:{_LETTER})+\ ?\}}|\\mean\{{(?:[^{{}}]|\{{[^{{}}]*\}})+\}}"
_DERIVATIVE = rf"\\frac\{{\ ?d\ ?{_LETTER}\ ?\}}\{{\ ?d\ ?{_LETTER}\ ?\}}"

_GRAMMAR = rf"""
?start: sum
?sum: product | sum "+" product -> add | sum "-" product -> subtract
?product: signed | product "*" signed -> dot | product "/" signed -> divide
    | product "\\cross" signed -> cross
?signed: run | series | run series -> multiply | "-" signed -> negate | "+" signed
series: SERIES sum "}}" "^" atom product
run: (factor | function)+
function: FUNCTION [base] ["^" exponent] | FUNCTION "^" exponent base -> function_power_first
?base: "_" (number | variable | group)
?factor: atom
    | factor "^" exponent -> power
    | factor "!" -> factorial
    | factor "!!" -> double_factorial
    | factor "{DEGREE}" -> degrees
    | factor "%" -> percent
?exponent: atom | atom "^" exponent -> power | "-" exponent -> negate
?group: "{{" sum "}}"
?atom: number | variable | group
    | REPEATING -> repeating
    | "(" sum ")" -> brackets
    | "[" sum "]" -> brackets
    | "\\pi" -> pi
    | "\\frac" group group -> fraction
    | "\\binom" group group -> binomial
    | "\\sqrt" atom -> sqrt
    | _ROOT sum "]" atom -> root
    | OF_SEVERAL "(" sum ("," sum)+ ")" -> of_several
    | OF_SEVERAL "\\{{" sum ("," sum)+ "\\}}" -> of_several
    | "\\abs" group -> abs
    | "\\lfloor" sum "\\rfloor" -> floor
    | "\\lceil" sum "\\rceil" -> ceil
number: NUMBER
variable: VARIABLE

_ROOT.2: /\\sqrt\ ?\[/
REPEATING.2: /[0-9]*\.[0-9]*\ ?\\(?:overline|bar|dot)\{{[0-9]+\}}/
NUMBER: /{_DECIMAL}/
FUNCTION: /\\(?:{FUNCTIONS})(?![a-zA-Z])/
OF_SEVERAL: /\\(?:gcd|lcm|max|min)(?![a-zA-Z])/
SERIES: /\\(?:sum|prod)_\{{\ ?[a-z]\ ?=/
VARIABLE.2: /{_DERIVATIVE}|\\angle\ ?[A-Z]+|(?:{_ACCENTED}){_MARKS}|{_LETTER}{_MARKS}{_ARGUMENTS}/
"""
_NUMBER = re.compile(rf"-?{_DECIMAL}")
_SIMPLE_FRACTION = re.compile(r"(-?)\\frac\{([0-9]+)\}\{([1-9][0-9]*)\}")
_LONE_VARIABLE = re.compile(r"(?![ei])[a-zA-Z](?:_\{\d\}|\([a-z]\))?")
_BARS = re.compile(r"\|([^|]+)\|")
# Two numbers side by side are no product, nor is a number after a letter (C2H6, 5 to 6), unless as in n2^n.
_NO_PRODUCT = re.compile(r"[\d.] +[\d.]|\.\d*\.|(?<![\\a-zA-Z^])(?!(?<=[\d.])[eE]\d)[a-zA-Z]+ ?\d++(?![\^!])")
_SUBSCRIPTS = re.compile(r"_\{[^{}=]*\}")
_PRIMES_FIRST = re.compile(r"('+)(_(?:\\[a-zA-Z]+|\{[^{}]+\}))")


class _Function(NamedTuple):
    name: str
    base: Tree | None
    exponent: Tree | None


def parse(text: str) -> Tree | None:
    """Return the tree of normalized text, or None if the grammar does not cover it."""
    if _NUMBER.fullmatch(text):
        return _number(text)
    if _LONE_VARIABLE.fullmatch(text):
        return text
    if simple := _SIMPLE_FRACTION.fullmatch(text):
        return Fraction(int(simple[1] + simple[2]), int(simple[3]))
    text = _BARS.sub(r"\\abs{\1}", text)
    if _NO_PRODUCT.search(_SUBSCRIPTS.sub("_", text)):
        return None
    from lark import LarkError

    try:
        tree = cast(Tree, _parser().parse(text))
        return in_coordinates(tree) if multiplies_vectors(text) else tree
    except (LarkError, _DeclinedError, NoSuchProductError):
        return None


@cache
def _parser() -> "Lark":
    with budget.paused():
        from lark import Lark

        from reward_service.rewards.math.parse.lexer import OnePatternLexer

        return Lark(_GRAMMAR, parser="lalr", lexer=OnePatternLexer, transformer=_Builder())


class _DeclinedError(Exception):
    """The text fits the grammar, but has no meaning that we are sure of."""


def _number(text: str) -> Fraction:
    if text.isdecimal():
        return Fraction(int(text))
    exponent = text.lower().partition("e")[2]
    if exponent and abs(int(exponent)) > MAX_NUMBER_BITS // 4:
        raise TooExpensiveError
    return Fraction(text)


class _Builder:
    """Lark calls the method that is named like the rule it has just reduced."""

    def number(self, children: list[str]) -> Tree:
        return _number(children[0])

    def variable(self, children: list[str]) -> Tree:
        name = _PRIMES_FIRST.sub(r"\2\1", children[0].replace(" ", "")).replace("^{*}", "^*")
        return node(name) if name in ("e", "i") else name

    def of_several(self, children: list[Any]) -> Tree:
        return node(children[0][1:], *children[1:])

    def series(self, children: list[Any]) -> Tree:
        opening, first, last, term = children
        index = opening.rstrip("= ")[-1]
        # The a_k of a sum over k is another variable in each term.
        if any(index in re.split("[_(]", name + "_", maxsplit=1)[1] for name in variables_in(term)):
            raise _DeclinedError
        term = substituted(term, {index: BOUND + index, node(index): BOUND + index})
        return node(opening[1 : opening.index("_")], BOUND + index, first, last, term)

    def repeating(self, children: list[str]) -> Tree:
        whole, fixed, cycle = re.split(r"\.|\s*\\\w+\{", children[0].removesuffix("}"))
        return Fraction(f"0{whole}.{fixed}") + Fraction(int(cycle), int("9" * len(cycle) + "0" * len(fixed)))

    def function(self, children: list[Any]) -> _Function:
        return _Function(children[0][1:], children[1], children[2])

    def function_power_first(self, children: list[Any]) -> _Function:
        return _Function(children[0][1:], children[2], children[1])

    def run(self, children: list[Any]) -> Tree:
        return _product(children)

    def __getattr__(self, rule: str) -> Any:
        if rule.startswith("_") or not rule.islower() or rule in _INLINED:
            raise AttributeError(rule)
        return lambda children: node(rule, *children)


_INLINED = frozenset({"start", "sum", "product", "signed", "base", "factor", "exponent", "group", "atom"})


def _product(items: list[Any]) -> Tree:
    """Return the product of factors written side by side, among them functions and mixed numbers."""
    if not items:
        raise _DeclinedError
    first, *rest = items
    if isinstance(first, _Function):
        first, rest = _applied(first, rest)
    elif rest and _is_whole(first) and _is(rest[0], "fraction") and all(map(_is_whole, rest[0].operands)):
        first = node("add", first, rest.pop(0))
    return node("multiply", first, _product(rest)) if rest else first


def _applied(function: _Function, items: list[Any]) -> tuple[Tree, list[Any]]:
    """Return the function's value and the items left over.

    A function takes its brackets, or else all up to the next function: `sin 2x cos x`.
    """
    if not items or (function.base is not None and function.name != "log"):
        raise _DeclinedError
    exponent = function.exponent
    if _is(items[0], "power") and _is(items[0].operands[0], "brackets") and exponent is None:
        (argument, exponent), end = items[0].operands, 1
    else:
        later = (at for at, item in enumerate(items) if at and isinstance(item, _Function))
        end = 1 if _is(items[0], "brackets") else next(later, len(items))
        argument = _product(items[:end])
    name = function.name
    if exponent == node("negate", Fraction(1)) and name in ("sin", "cos", "tan"):
        name, exponent = f"arc{name}", None
    if name in ("log", "lg"):
        base = Fraction(10) if function.base is None else function.base
        value = node("divide", node("ln", argument), node("ln", base))
    else:
        value = node(name, argument)
    return value if exponent is None else node("power", value, exponent), items[end:]


def _is(item: object, operation: str) -> bool:
    return isinstance(item, Node) and item.operation == operation


def _is_whole(item: object) -> bool:
    return isinstance(item, Fraction) and item.denominator == 1
