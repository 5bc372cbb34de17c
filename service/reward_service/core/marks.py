"""The marks by which chat templates set reasoning, tool calls, tool output and turns apart."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

from reward_service.core.settings import current_settings, mark_pairs


class MarkKind(Enum):
    OPENS_REASONING = auto()
    CLOSES_REASONING = auto()
    OPENS_CALL = auto()
    OPENS_OUTPUT = auto()
    CLOSES_TOOL_BLOCK = auto()
    OPENS_MODEL_TURN = auto()
    OPENS_OTHER_TURN = auto()
    HARMONY_HEADER = auto()
    WRAPPER = auto()


def _tags(*names: str) -> list[tuple[str, str]]:
    return [(f"<{name}>", f"</{name}>") for name in names]


_REASONING = (
    *_tags("think", "thinking", "thought", "reasoning", "seed:think", "mm:think"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("[THINK]", "[/THINK]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),  # Kimi K3
    ("<|channel>", "<channel|>"),  # Gemma 4
    ("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    ("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    ("<|content_thinking|>", "<|content_text|>"),  # Inkling
)
_CALLS = (
    *_tags("tool_call", "tool_calls", "seed:tool_call", "minimax:tool_call", "TOOLCALL"),
    *_tags("function_calls", "longcat_tool_call", "zyphra_tool_call"),  # Olmo 3, LongCat, ZAYA
    *_tags("｜DSML｜function_calls", "｜DSML｜tool_calls", "｜DSML｜ calls"),  # DeepSeek V3.2, V4 and V4.1
    ("<｜tool▁call▁begin｜>", "<｜tool▁call▁end｜>"),  # DeepSeek V3 and R1
    ("<|tool_call_begin|>", "<|tool_call_end|>"),  # Kimi K2
    ("<|open|>tools<|sep|>", "<|close|>tools<|sep|>"),  # Kimi K3
    ("<|tool_call>", "<tool_call|>"),  # Gemma 4
    ("<start_function_call>", "<end_function_call>"),  # FunctionGemma
    ("<|tool_call|>", "<|/tool_call|>"),  # Granite 3.0, which writes no closer, and Phi-4-mini
    ("<|tools_prefix|>", "<|tools_suffix|>"),  # Apertus
    ("<|action_start|><|plugin|>", "<|action_end|>"),  # InternLM
    ("<|tool_call_start|>", "<|tool_call_end|>"),  # LFM2
    ("<|python_tag|>", "<|eom_id|>"),  # Llama 3
    ("<|python_start|>", "<|python_end|>"),  # Llama 4
    ("[TOOL_CALLS]", "</s>"),  # Mistral
    ("<|START_ACTION|>", "<|END_ACTION|>"),  # Cohere
    *_tags("search", "code"),  # Search-R1, ReTool
)
# Search-R1 answers a turn that has no action with advice, which holds an answer tag.
_SEARCH_R1_ADVICE = ("My previous action is invalid. ", "Let me try again.")
_OUTPUTS = (
    *_tags("tool_response", "TOOL_RESPONSE", "function_results", "tool_result"),
    ("<start_function_response>", "<end_function_response>"),
    ("<｜tool▁output▁begin｜>", "<｜tool▁output▁end｜>"),
    ("<|tool_response>", "<tool_response|>"),
    ("<|tool_response_start|>", "<|tool_response_end|>"),
    ("[TOOL_RESULTS]", "[/TOOL_RESULTS]"),
    ("<|START_TOOL_RESULT|>", "<|END_TOOL_RESULT|>"),
    *_tags("information", "interpreter"),
    _SEARCH_R1_ADVICE,
)
# These are also tags of HTML or XML, so it takes more to make them marks.
EVERYDAY_TAGS = frozenset({"<search>", "<code>", "<information>", "<interpreter>"})

_HEADER_FORMS = (
    "<|im_start|>{}\n",
    "<|im_start|>{}<|im_sep|>",
    "<|start_header_id|>{}<|end_header_id|>",
    "<|header_start|>{}<|header_end|>",
    "<|start_of_role|>{}<|end_of_role|>",
    "<start_of_turn>{}\n",
    "<|turn>{}\n",
    "<seed:bos>{}\n",
)
_MODEL_HEADERS = (
    *(form.format(role) for form in _HEADER_FORMS for role in ("assistant", "model")),
    "<|assistant|>", "<｜Assistant｜>", "<|im_assistant|>assistant<|im_middle|>", "]~b]ai\n", "[/INST]",
    "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
)  # fmt: skip
_OTHER_ROLES = ("user", "tool", "ipython", "environment")
_OTHER_HEADERS = (
    *(form.format(role) for form in _HEADER_FORMS for role in _OTHER_ROLES),
    "<|user|>", "<|observation|>", "<｜User｜>", "<|im_user|>", "<|im_system|>",
    "]~b]user", "]~b]tool", "</s>[INST]", "</s> [INST]", "</s>[AVAILABLE_TOOLS]",
    "<|START_OF_TURN_TOKEN|><|USER_TOKEN|>", "<|START_OF_TURN_TOKEN|><|SYSTEM_TOKEN|>",
)  # fmt: skip
# What is left of Llama's header after a call when special tokens are dropped.
BARE_LLAMA_HEADER = "}ipython\n\n"
_WRAPPERS = (
    "<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>", "<｜tool▁outputs▁begin｜>", "<｜tool▁outputs▁end｜>",
    "<|tool_calls_section_begin|>", "<|tool_calls_section_end|>",
    "<|open|>response<|sep|>", "<|close|>response<|sep|>", "<|close|>message<|sep|>",
    "<|START_TEXT|>", "<|END_TEXT|>", "<|START_RESPONSE|>", "<|END_RESPONSE|>",
)  # fmt: skip
END_TOKENS = (
    "<|im_end|>", "<|endoftext|>", "<|vision_pad|>",  # Qwen and other ChatML models
    "<｜end▁of▁sentence｜>", "<｜▁pad▁｜>",  # DeepSeek
    "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|finetune_right_pad_id|>", "<|eot|>",  # Llama
    "<end_of_turn>", "<turn|>", "<eos>",  # Gemma
    "<|return|>", "<|end|>",  # gpt-oss, Phi
    "<|end_message|>", "<|content_model_end_sampling|>",  # Inkling
    "<end_of_utterance>",  # SmolVLM
    "<|user|>", "<|observation|>",  # GLM stops on the next role's token
    "</s>", "<pad>", "<|pad|>", "[PAD]", "[EOS]", "<seed:eos>", "<|END_OF_TURN_TOKEN|>", "[e~[",
)  # fmt: skip
_LAST_OF_END_TOKENS = frozenset(token[-2:] for token in END_TOKENS)

# gpt-oss's header names a speaker, a channel and perhaps a recipient, so it is a pattern and not a mark.
# Muse's is the same without the channel.
_FROM_CHANNEL = r"\|channel\|>[^<]{0,200}+(?:<\|constrain\|>[^<]{0,50}+)?(?:<\|message\|>)?"
_HARMONY_HEADERS = (_FROM_CHANNEL, rf"\|start\|>[^<]{{0,200}}+<(?:{_FROM_CHANNEL}|\|message\|>)")
# The same without special tokens, and the first header, whose start the prompt holds.
_BARE_HARMONY_HEADER = re.compile(
    r"assistant(?:(?<= to=assistant)(?:analysis|commentary)|final"
    r"|(?:analysis|commentary)? to=(?!assistant)[\w.-]+?(?= |json\b|\{)|analysis|commentary)"
)
_FIRST_HARMONY_HEADER = re.compile(
    rf"\s*+(?:to=[\w.-]++ ?<(?:{_FROM_CHANNEL}|\|message\|>)"
    r"|commentary to=[\w.-]++|analysis(?=[A-Z\d\\$\u4e00-\u9fff]))"
)

# Where a mark starts and ends, its text, and its kind.
Mark = tuple[int, int, str, MarkKind]
mark_start: Callable[[Mark], int] = itemgetter(0)


class MarkTable(NamedTuple):
    kinds: dict[str, MarkKind]
    # By the mark that opens a call or a tool's output.
    closers: dict[str, str]
    # Each with a text without which it need not be tried, and which is far quicker to look for.
    patterns: list[tuple[str, re.Pattern[str]]]

    def find(self, text: str) -> list[Mark]:
        """Return all that looks like a mark, in order."""
        first = _FIRST_HARMONY_HEADER.match(text)
        marks = [(0, first.end(), first[0], MarkKind.HARMONY_HEADER)] if first else []
        for needle, pattern in self.patterns:
            if needle in text:
                for found in pattern.finditer(text):
                    mark = found[0]
                    marks.append((*found.span(), mark, self.kinds.get(mark) or MarkKind.HARMONY_HEADER))
        marks.sort(key=mark_start)
        return marks


def current_marks() -> MarkTable:
    return _mark_table(*added_marks())


def reasoning_marks() -> list[tuple[str, str]]:
    """Return each mark that opens reasoning, with the one that closes it."""
    return [*_REASONING, *mark_pairs(current_settings().reasoning_marks)]


def prefill_of(prompt: str, openers: Iterable[str]) -> str:
    """Return the mark that opens reasoning at a prompt's end, with the white space after it, or ""."""
    visible = prompt.rstrip()
    opener = next(filter(visible.endswith, openers), None)
    return prompt[len(visible) - len(opener) :] if opener else ""


def reasoning_openers() -> list[str]:
    return [opener for opener, _ in reasoning_marks()]


def added_marks() -> tuple[str, str, str]:
    """Return the settings that add marks. They decide verdicts, so they are in every cache key."""
    settings = current_settings()
    return settings.reasoning_marks, settings.tool_call_marks, settings.tool_output_marks


@lru_cache(maxsize=8)
def _mark_table(reasoning: str, calls: str, outputs: str) -> MarkTable:
    kinds = dict.fromkeys(_WRAPPERS, MarkKind.WRAPPER)
    kinds |= dict.fromkeys(_MODEL_HEADERS, MarkKind.OPENS_MODEL_TURN)
    kinds |= dict.fromkeys((*_OTHER_HEADERS, BARE_LLAMA_HEADER), MarkKind.OPENS_OTHER_TURN)
    closers = {}
    for pairs, opens, closes in (
        ((*_REASONING, *mark_pairs(reasoning)), MarkKind.OPENS_REASONING, MarkKind.CLOSES_REASONING),
        ((*_CALLS, *mark_pairs(calls)), MarkKind.OPENS_CALL, MarkKind.CLOSES_TOOL_BLOCK),
        ((*_OUTPUTS, *mark_pairs(outputs)), MarkKind.OPENS_OUTPUT, MarkKind.CLOSES_TOOL_BLOCK),
    ):
        for opener, closer in pairs:
            kinds[opener], kinds[closer], closers[opener] = opens, closes, closer
    return MarkTable(kinds, closers, [*_patterns(kinds, closers), ("assistant", _BARE_HARMONY_HEADER)])


def _patterns(kinds: dict[str, MarkKind], closers: dict[str, str]) -> Iterator[tuple[str, re.Pattern[str]]]:
    openers = {closer: opener for opener, closer in closers.items()}
    by_bracket: dict[str, list[str]] = {"<": [], "[": [], "◁": [], "]~": []}
    for mark in sorted(kinds, key=len, reverse=True):
        if bracket := next(filter(mark.startswith, by_bracket), None):
            by_bracket[bracket].append(re.escape(mark.removeprefix(bracket)))
        else:
            needle = openers[mark] if kinds[mark] is MarkKind.CLOSES_TOOL_BLOCK else mark
            yield needle, re.compile(re.escape(mark))
    by_bracket["<"] += _HARMONY_HEADERS
    for bracket, rests in by_bracket.items():
        # One rare character is found many times faster than a text.
        yield bracket[-1], re.compile(f"{re.escape(bracket)}(?:{'|'.join(rests)})")


def without_end_tokens(text: str, more_tokens: Iterable[str] = ()) -> str:
    tokens = (*filter(None, more_tokens), *END_TOKENS) if more_tokens else END_TOKENS
    if not more_tokens and text.rstrip()[-2:] not in _LAST_OF_END_TOKENS:
        return text
    end = len(text)
    while True:
        last = end
        while last and text[last - 1].isspace():
            last -= 1
        if not text.endswith(tokens, 0, last):
            return text[:end]
        token, end = next(token for token in tokens if text.endswith(token, 0, last)), last
        while text.endswith(token, 0, end):
            end -= len(token)
