"""What all generated cases share: reasoning, tool turns, and the case format."""

import json
import random
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

Case = dict[str, Any]
Generator = Callable[[random.Random, int, int], Case]

_ENGLISH = (
    ("", "", "So ", "Hmm, ", "Wait, ", "Okay, ", "Next, ", "But ", "Alternatively, ", "Let me see: "),
    (
        "we can write ${v} = {a} - {b}{w}$ and substitute it into the second condition",
        "the {noun} has {a} {things}, and {b} of them were counted twice",
        "I should check whether \\(\\frac{{{a}}}{{{b}}}\\) is in lowest terms",
        "if ${v}^2 + {b}{v} - {a} = 0$, the discriminant decides how many roots there are",
        "{a} times {b} is too large here, which rules out that {noun}",
        "the problem asks about the {noun}, not the {things}",
        "by symmetry it is enough to treat the case ${v} \\le {w}$",
        "working modulo {b}, the {things} fall into classes of equal size",
        "expanding gives\n\\[\n({v} + {b})^2 = {v}^2 + 2 \\cdot {b}{v} + {b}^2\n\\]\nas expected",
        "I may have misread the part about the {things}, so I will go through it again",
    ),
    (". ", ". ", ". ", ".\n", ".\n\n"),
)
_CHINESE = (
    ("", "", "首先，", "那么", "等等，", "接下来，", "因此", "另一方面，", "注意到", "由题意可知，"),
    (
        "设{名词}为 ${v}$，则 ${v} + {a} = {b}{w}$",
        "把{名词}代入原式并化简，可以消去 ${w}$",
        "这里可能漏掉了{b}种情况，需要重新计算{名词}",
        "根据余弦定理，{名词}与 $\\frac{{{a}}}{{{b}}}$ 成正比",
        "当 ${v} > {b}$ 时函数单调递增，所以{名词}在端点处取得",
        "甲乙两人一共走了{a}米，还要考虑{名词}的变化",
        "我们分两种情形讨论{名词}，再检验是否满足条件",
        "两边同时除以{b}，不等号的方向保持不变",
    ),
    ("。", "。", "；", "。\n", "。\n\n"),
)
_WORDS = {
    "noun": ("triangle", "sequence", "polynomial", "grid", "circle", "tank", "committee", "graph", "lattice"),
    "things": ("vertices", "terms", "divisors", "marbles", "digits", "paths", "tickets", "subsets", "tiles"),
    "名词": ("公差", "半径", "面积", "最小值", "斜率", "概率", "速度", "首项", "对称轴", "离心率", "定义域"),
    "v": "xnatk",
    "w": "ymbrs",
}
_SYLLABLES = (
    "ka", "lor", "ven", "mi", "tas", "dor", "el", "bru", "sha", "nim",
    "or", "wen", "gal", "ris", "to", "fen", "mar", "ul", "pe", "zan",
)  # fmt: skip


def case(reward: str, columns: dict[str, Any], labelled: Iterable[tuple[Any, float]], name: str) -> Case:
    completions, labels = map(list, zip(*labelled, strict=True))
    return {"id": name, "reward": reward, "group": columns | {"completions": completions}, "expect": labels}


def invented_name(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))).capitalize()


@cache
def _sentences(chinese: bool) -> list[str]:
    rng = random.Random(0)
    sentences = []
    for _ in range(20_000):
        words = {slot: rng.choice(choices) for slot, choices in _WORDS.items()}
        template = "".join(map(rng.choice, _CHINESE if chinese else _ENGLISH))
        sentence = template.format(a=rng.randrange(100, 999), b=rng.randrange(2, 99), **words)
        sentences.append(sentence[0].upper() + sentence[1:])
    return sentences


def reasoning(rng: random.Random, chars: int, *, chinese: bool = False) -> str:
    """Return about `chars` characters of work that states no answer."""
    count = max(1, chars // (33 if chinese else 75))
    return "".join(rng.choices(_sentences(chinese), k=count)).strip()


def varied(rng: random.Random, chars: int) -> int:
    """Return a length with the mean `chars` and a long tail."""
    return int(chars * rng.lognormvariate(-0.245, 0.7))


def after_thinking(rng: random.Random, final: str, chars: int, *, chinese: bool = False) -> str:
    """Return `final` behind a think block, or alone if `chars` is 0."""
    if not chars:
        return final
    return f"<think>\n{reasoning(rng, varied(rng, chars), chinese=chinese)}\n</think>\n\n{final}"


def _turns(rng: random.Random, chars: int) -> list[tuple[str, dict[str, Any], str]]:
    """Return each tool turn's thought, call and output. A longer rollout has more of them."""
    return [
        (
            reasoning(rng, 150),
            {"name": "python", "arguments": {"code": f"print(sum(range({rng.randrange(999)})))"}},
            reasoning(rng, min(chars, 850)),
        )
        for _ in range(1 + chars // 1000)
    ]


def after_tool_text(rng: random.Random, final: str, chars: int) -> str:
    """Return a rollout of several turns that ends in `final`, as verl decodes it."""
    turns = (
        f"<think>\n{thought}\n</think>\n\n<tool_call>\n{json.dumps(call)}\n</tool_call>\n"
        f"user\n<tool_response>\n{output}\n</tool_response>\nassistant\n"
        for thought, call, output in _turns(rng, chars)
    )
    return "".join(turns) + final


def after_tool_messages(rng: random.Random, final: str, chars: int) -> list[dict[str, Any]]:
    """Return a rollout of several turns that ends in `final`, as chat messages."""
    messages: list[dict[str, Any]] = []
    for thought, call, output in _turns(rng, chars):
        calls = [{"type": "function", "function": call}]
        messages.append({"role": "assistant", "content": thought, "tool_calls": calls})
        messages.append({"role": "tool", "name": call["name"], "content": output})
    return [*messages, {"role": "assistant", "content": final}]
