"""Math answers of many kinds. Each function returns the spellings of one value, the gold's first.

Within a kind, another `a` gives another value.
"""

from collections.abc import Callable
from fractions import Fraction

Spellings = Callable[[int, int], list[str]]


def integer(a: int, b: int) -> list[str]:
    return [f"{a * b}"] * 6 + [f"{a * b}.0", f"n = {a * b}", rf"\mathbf{{{a * b}}}"]


def negative(a: int, b: int) -> list[str]:
    return [f"-{a + b}", f"-{a + b}", f"x = -{a + b}"]


def large(a: int, b: int) -> list[str]:
    grouped = f"{a * b * 1250:,}"
    return [f"{a * b * 1250}", grouped, grouped.replace(",", "{,}"), grouped.replace(",", r",\!")]


def fraction(a: int, b: int) -> list[str]:
    value = Fraction(a * b + 1, b * b)
    top, bottom = value.numerator, value.denominator
    return [
        rf"\frac{{{top}}}{{{bottom}}}",
        rf"\dfrac{{{top}}}{{{bottom}}}",
        f"{top}/{bottom}",
        rf"\frac{{{2 * top}}}{{{2 * bottom}}}",
    ]


def decimal(a: int, b: int) -> list[str]:
    return [f"{a}.25", f"{a}.250", rf"\frac{{{4 * a + 1}}}{{4}}", rf"{a}\frac{{1}}{{4}}"]


def money(a: int, b: int) -> list[str]:
    return [f"{a * b}", rf"\${a * b}", rf"\${a * b}.00", rf"{a * b} \text{{ dollars}}"]


def measure(a: int, b: int) -> list[str]:
    unit = ("cm", "km/h", "minutes", "kg", "square units", "meters")[b % 6]
    return [f"{a + b}", rf"{a + b} \text{{ {unit}}}", rf"{a + b}\,\text{{{unit}}}"]


def percent(a: int, b: int) -> list[str]:
    return [rf"{a}\%", rf"{a} \%", rf"{a}.0\%", rf"{a} \text{{ percent}}"]


def angle(a: int, b: int) -> list[str]:
    return [rf"{a + b}^\circ", rf"{a + b}^{{\circ}}", f"{a + b}", f"{a + b}°"]


def radical(a: int, b: int) -> list[str]:
    root = (2, 3, 5, 6, 7)[b % 5]
    return [rf"{a}\sqrt{{{root}}}", rf"{a} \sqrt{root}", rf"\sqrt{{{a * a * root}}}"]


def surd(a: int, b: int) -> list[str]:
    return [
        rf"\frac{{{a} + \sqrt{{5}}}}{{{b}}}",
        rf"\dfrac{{\sqrt{{5}} + {a}}}{{{b}}}",
        rf"\frac{{{a}}}{{{b}}} + \frac{{\sqrt{{5}}}}{{{b}}}",
    ]


def with_pi(a: int, b: int) -> list[str]:
    return [rf"\frac{{{a}\pi}}{{{b}}}", rf"\frac{{{a}}}{{{b}}}\pi", rf"{a}\pi/{b}"]


def complex_number(a: int, b: int) -> list[str]:
    return [f"{a} - {b}i", f"{a}-{b}i", f"-{b}i + {a}"]


def polynomial(a: int, b: int) -> list[str]:
    return [f"x^2 + {a + b}x + {a * b}", f"(x + {a})(x + {b})", f"{a * b} + {a + b}x + x^{{2}}"]


def formula(a: int, b: int) -> list[str]:
    return [rf"\frac{{n(n + {a})}}{{{b}}}", rf"\frac{{n^2 + {a}n}}{{{b}}}", rf"\frac{{1}}{{{b}}} n (n+{a})"]


def power(a: int, b: int) -> list[str]:
    return [f"2^{{{a + b}}} - 1", f"2^{{{a + b}}}-1", f"{2 ** (a + b) - 1}"]


def logarithm(a: int, b: int) -> list[str]:
    return [rf"{b} + 2\ln {a}", rf"2\ln({a}) + {b}", rf"{b} + \ln {a * a}"]


def scientific(a: int, b: int) -> list[str]:
    digits, exponent = f"{1 + a / 100:.2f}", 2 + b % 9
    return [f"{digits}e-{exponent}", rf"{digits} \times 10^{{-{exponent}}}"]


def line(a: int, b: int) -> list[str]:
    return [f"y = {a}x - {b}", f"y={a}x-{b}", f"{a}x - y - {b} = 0"]


def point(a: int, b: int) -> list[str]:
    return [f"({a}, -{b})", rf"\left( {a}, -{b} \right)", f"({a},-{b})", f"(x, y) = ({a}, -{b})"]


def roots(a: int, b: int) -> list[str]:
    return [f"-{b}, {a}", f"{a}, -{b}", rf"x = {a} \text{{ or }} x = -{b}", rf"\{{-{b}, {a}\}}"]


def interval(a: int, b: int) -> list[str]:
    return [f"(-{b}, {a}]", rf"\left(-{b}, {a}\right]", rf"-{b} < x \leq {a}", rf"x \in (-{b}, {a}]"]


def union(a: int, b: int) -> list[str]:
    left, right = rf"(-\infty, -{b})", rf"({a}, \infty)"
    return [rf"{left} \cup {right}", rf"{right} \cup {left}", rf"x < -{b} \text{{ or }} x > {a}"]


def matrix(a: int, b: int) -> list[str]:
    cells = rf"{a} & 0 \\ -1 & {b}"
    return [rf"\begin{{{style}}} {cells} \end{{{style}}}" for style in ("pmatrix", "bmatrix")]


def ratio(a: int, b: int) -> list[str]:
    return [f"{a}:{b}", f"{a} : {b}"]


def letter(a: int, b: int) -> list[str]:
    choice = "ABCDE"[a % 5]
    return [choice, choice, rf"\text{{{choice}}}", rf"\textbf{{({choice})}}"]


def weekday(a: int, b: int) -> list[str]:
    day = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"][a % 7]
    return [rf"\text{{{day}}}", day, rf"\textbf{{{day}}}"]


# As in competition sets, about half are whole numbers.
KINDS: list[Spellings] = [
    *[integer] * 20, *[fraction] * 5, negative, large, decimal, money, measure, percent, angle, radical, surd,
    with_pi, complex_number, polynomial, formula, power, logarithm, scientific, line, point, roots, interval,
    union, matrix, ratio, letter, weekday,
]  # fmt: skip
