"""A completion in any of its spellings, as the one object that rewards read."""

import marshal
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from reward_service.core.calls import ToolCall, call_of, marked_calls, unmarked_calls, unmarked_json_calls
from reward_service.core.errors import BadRequestError
from reward_service.core.marks import reasoning_marks
from reward_service.core.messages import ChatMessage, chat_messages
from reward_service.core.schema import RawCompletion
from reward_service.core.transcript import Turn, after_reasoning, last_own_turn, split_turns

T = TypeVar("T")

# The last format with no back-references, so equal values give equal bytes.
CANONICAL_MARSHAL = 2


@dataclass(slots=True)
class Completion:
    """One rollout.

    `text` is the flat string or the model's last message, with the prefill joined on and split-off reasoning
    put back in think tags.
    """

    text: str
    tokens: int | None = None
    truncated: bool | None = None
    # The chat messages, marshalled. Empty where `text` is the whole rollout.
    packed_messages: bytes = field(default=b"", repr=False)
    _turns: list[Turn] | None = field(default=None, init=False, repr=False, compare=False)
    _memo: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def final_text(self) -> str:
        """What the model finally said: no reasoning, calls or output. Empty if it is still reasoning."""
        said = self._last_turn().said or ""
        return "" if unmarked_json_calls(said) else said

    @property
    def whole_answer(self) -> str:
        """The last turn after its reasoning, for a reward that checks all of it and so can leave nothing out.

        Empty if the turn also holds a call or hidden text. JSON that looks like one of Llama's calls stays.
        """
        turn = self._last_turn()
        has_calls = turn.calls or (self.packed_messages and "tool_calls" in _last_of_model(self.messages))
        return "" if has_calls or turn.hides_text else turn.said or ""

    @property
    def unfinished_reasoning(self) -> bool:
        return self._last_turn().said is None

    @property
    def messages(self) -> list[ChatMessage]:
        """The whole rollout as chat messages whose `content` is a string. Flat text is cut into its turns."""
        if self.packed_messages:
            return cast(list[ChatMessage], marshal.loads(self.packed_messages))
        return [{"role": turn.role, "content": turn.text} for turn in self._split()]

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls of all the model's turns, in order. One that it only thought of is not among them."""
        if not self.packed_messages:
            return _calls_in(self._split())
        own = [message for message in self.messages if message["role"] == "assistant"]
        calls: list[ToolCall] = []
        for message in own:
            if "tool_calls" in message:
                calls += map(call_of, message["tool_calls"])
            else:
                calls += _calls_in(self._split() if message is own[-1] else split_turns(message["content"]))
        return calls

    @property
    def size(self) -> int:
        """About how many bytes it carries."""
        return max(len(self.text), len(self.packed_messages))

    def is_longer_than(self, limit_bytes: int) -> bool:
        if len(self.packed_messages) > limit_bytes:
            return True
        return 4 * len(self.text) > limit_bytes and len(self.text.encode(errors="replace")) > limit_bytes

    def memoize(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return what `compute` gave at the first call with this key, so that rewards can share work."""
        if key not in self._memo:
            self._memo[key] = compute()
        return cast(T, self._memo[key])

    def fields(self) -> tuple[Any, ...]:
        """Return plain values from which `Completion(*fields)` makes an equal one, for another process."""
        return self.text, self.tokens, self.truncated, self.packed_messages

    def for_request(self) -> Any:
        """Return the JSON value that a request with no prefill needs for the same verdicts."""
        text: str | list[ChatMessage] = self.text
        if self.packed_messages:
            last = _last_of_model(text := self.messages)
            last["content"] = self.text
            last.pop("reasoning_content", None)
        if self.tokens is None and self.truncated is None:
            return text
        return {"text": text, "tokens": self.tokens, "truncated": self.truncated}

    def _last_turn(self) -> Turn:
        return last_own_turn(self._split())

    def _split(self) -> list[Turn]:
        if self._turns is None:
            self._turns = split_turns(self.text)
        return self._turns


def read_completion(raw: RawCompletion, prefill: str) -> Completion:
    if isinstance(raw, dict):
        text, tokens, truncated = raw["text"], raw.get("tokens"), raw.get("truncated")
    else:
        text, tokens, truncated = raw, None, None
    if isinstance(text, str):
        return Completion(prefill + text, tokens, truncated)
    messages = chat_messages(text)
    last = _last_of_model(messages)
    is_whole = len(messages) == 1 and messages[0] is last and "tool_calls" not in last
    try:
        packed = b"" if is_whole else marshal.dumps(messages, CANONICAL_MARSHAL)
    except ValueError:
        raise BadRequestError("completions: a tool call is nested too deeply.") from None
    return Completion(_with_reasoning(last, prefill, truncated), tokens, truncated, packed)


def without_answer_tags(text: str) -> str:
    """Return what stands in the answer block, if the text is one. The layout rewards ask for it."""
    whole = text.strip()
    return whole.removeprefix("<answer>").removesuffix("</answer>") if whole.startswith("<answer>") else text


def _calls_in(turns: list[Turn]) -> list[ToolCall]:
    calls: list[ToolCall] = []
    for turn in turns:
        for body in turn.calls:
            calls += marked_calls(body)
        if turn.said and not turn.calls:
            calls += unmarked_calls(turn.said)
    return calls


def _last_of_model(messages: list[ChatMessage]) -> ChatMessage:
    for message in reversed(messages):
        if message["role"] == "assistant":
            return message
    return {"content": ""}


def _with_reasoning(message: ChatMessage, prefill: str, truncated: bool | None) -> str:
    """Return the message as the model wrote it, before a server's parser split off the reasoning."""
    content: str = message["content"]
    reasoning = message.get("reasoning_content")
    if reasoning is None:
        return prefill + content
    closer = next((closer for opener, closer in reasoning_marks() if opener in prefill), None)
    closed_at_once = closer is not None and closer not in content
    if not reasoning and not closed_at_once:
        return prefill + content
    # The parser dropped the tags and the newlines round them, a prefilled tag included.
    opened, content = "<think>\n" + str(reasoning).strip("\n"), content.lstrip("\n")
    says_nothing = not content and "tool_calls" not in message
    if says_nothing and truncated is not False and after_reasoning(opened) is None:
        return opened
    return f"{opened}\n</think>\n{'' if closer else prefill}{content}"
