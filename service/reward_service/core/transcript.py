"""Splits flat text into turns, and each of the model's turns into reasoning, tool calls and what it said.

In flat text a model can write any mark itself. So a mark can only hide text: it never turns reasoning or
a tool's output into an answer, and what is left is graded as one answer.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass

from reward_service.core.literals import match_end
from reward_service.core.marks import (
    BARE_LLAMA_HEADER,
    END_TOKENS,
    EVERYDAY_TAGS,
    Mark,
    MarkKind,
    MarkTable,
    current_marks,
    mark_start,
    without_end_tokens,
)
from reward_service.core.quoting import FencedPrograms

_QUOTES = ('"', "'")
_STRING_OPENS = re.compile(r"""(?<=[(, =r]["'])""")
# A string of JSON or of Python's calls, which may hold marks.
_STRING = re.compile(r"""(?<!\w)(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')""")
# As far as a call's body is JSON or Python.
_PLAIN_BODY = re.compile(
    rf"""\s*+(?:[\w.-]*+(?:\[ARGS\])?[{{\[(](?:[^"'<\[\\]++|\[(?!/?[A-Z])|{_STRING.pattern})*+)?"""
)
# The same for text outside calls, which is seldom either, and so is read more strictly.
_LITERAL_OPENS = re.compile(r"\s*+[{\[]")
_LITERAL = re.compile(rf"(?:[\w\s,:=.+\-(){{}}\[\]]++|{_STRING.pattern})*+")
_BODY_OPENS = re.compile(r"[ \t]*+[\n{\[]|(?:call:)?[\w.:-]*+[\n{\[<]")
_BARE_OTHER_HEADER = re.compile(r"\s*+(?:user|tool|ipython|environment)\n")
_BARE_MODEL_HEADER = re.compile(r"\s*+(?:assistant|model)\n")
_BARE_MODEL_HEADER_IN_OUTPUT = re.compile(r"assistant(?<! assistant)\n|\nai\n")
_BETWEEN_TURNS = re.compile(r"(?:\s++|<[|｜][^<>\n]{1,30}>|</s>|<end_of_turn>|(?:user|tool)\n)*+")
_HARMONY_END = re.compile(r"<\|(?:return|end|call|start|eot|eom)\|>")
_HARMONY_SPEAKER = re.compile(r"<\|start\|>(?!assistant)")
_HARMONY_RECIPIENT = re.compile(r"to=(?!self<)([\w.-]+?)(?:commentary)?(?![\w.-])")
_HARMONY_FINAL = re.compile(r"assistantfinal|(?:<\|channel\|>\s*final[^\n]*|to=user)<\|message\|>")

_ENDS_A_CALL = (MarkKind.OPENS_OUTPUT, MarkKind.OPENS_OTHER_TURN, MarkKind.OPENS_MODEL_TURN)


@dataclass(slots=True)
class Turn:
    role: str
    # As written, with all its marks.
    text: str
    # Of the model's turns: the text outside reasoning and calls, which is None if the reasoning never closed.
    said: str | None = None
    # The body of each marked call.
    calls: tuple[str, ...] = ()
    # Whether `said` leaves out more than calls and reasoning: output that no call asked for, or text that a
    # second closing mark took back.
    hides_text: bool = False


def split_turns(text: str) -> list[Turn]:
    """Return the turns of flat text. The first is always the model's."""
    table = current_marks()
    marks = table.find(text)
    if not marks:
        return [Turn("assistant", text, without_end_tokens(text))]
    return _simple_turn(text, marks, table) or _Splitter(text, marks, table).split()


def _simple_turn(text: str, marks: list[Mark], table: MarkTable) -> list[Turn] | None:
    """Return what `_Splitter` would for the commonest completions, several times sooner; else None.

    They have at most one block of reasoning, at the start, and after it plain text or nothing but calls.
    """
    at = 0
    if len(marks) > 1 and marks[0][3] is MarkKind.OPENS_REASONING and marks[0][0] == 0:
        if marks[1][3] is not MarkKind.CLOSES_REASONING:
            return None
        at, marks = marks[1][1], marks[2:]
    if marks and ("`" in text or "~" in text):
        return None
    said, calls = [], []
    for position in range(0, len(marks), 2):
        start, end, opener, kind = marks[position]
        if kind is not MarkKind.OPENS_CALL or opener in EVERYDAY_TAGS:
            return None
        if start < at or text[at:start].strip("\n"):
            return None
        # Mistral's and Llama's last call has no closer once the end token is dropped.
        body_end = block_end = len(text)
        if position + 1 < len(marks):
            body_end, block_end, closer, _ = marks[position + 1]
            if closer != table.closers[opener] or match_end(_PLAIN_BODY, text, end) > body_end:
                return None
        if start > at:
            said.append(text[at:start])
        calls.append(without_end_tokens(text[end:body_end]))
        at = block_end
    if at < len(text):
        if calls:
            return None
        said.append(text[at:])
    return [Turn("assistant", text, without_end_tokens("\n".join(said)) if said else "", tuple(calls))]


def last_own_turn(turns: list[Turn]) -> Turn:
    for turn in reversed(turns):
        if turn.role == "assistant":
            break
    return turn


def after_reasoning(text: str) -> str | None:
    """Return what the model's last turn says, or None if its reasoning never closes."""
    return last_own_turn(split_turns(text)).said


class _Splitter:
    """One pass over a text's marks."""

    def __init__(self, text: str, marks: list[Mark], table: MarkTable) -> None:
        self._text, self._marks, self._closers = text, marks, table.closers
        # The text and the marks before these are dealt with.
        self._at = self._next = self._reasoning_from = 0
        self._programs = FencedPrograms(text)
        self._turns: list[Turn] = []
        self._opened: set[str] = set()
        # Where a literal was last looked for, and how far it is read; None once it has ended.
        self._literal_from = -1
        self._literal_to: int | None = None
        self._used_tools = self._in_reasoning = self._in_harmony = False
        self._begin_turn(announced=True)

    def split(self) -> list[Turn]:
        while self._next < len(self._marks):
            start, end, mark, kind = self._marks[self._next]
            self._next += 1
            if start < self._at or self._is_text(start, end, mark, kind):
                continue
            match kind:
                case MarkKind.CLOSES_REASONING:
                    self._take_back(start)
                    self._close_reasoning(end)
                case MarkKind.OPENS_REASONING:
                    self._open_reasoning(start)
                case MarkKind.OPENS_CALL:
                    self._call(start, end, mark)
                case MarkKind.OPENS_OUTPUT:
                    self._output(start, end, mark)
                case MarkKind.CLOSES_TOOL_BLOCK:
                    # The block went on to here: its earlier closer was part of its contents.
                    self._at = end
                    self._skip_bare_header()
                case MarkKind.OPENS_OTHER_TURN:
                    self._other_turn(start, end, mark)
                case MarkKind.HARMONY_HEADER:
                    self._harmony_message(start, end, mark)
                case MarkKind.OPENS_MODEL_TURN if self._used_tools:
                    self._end_turn(start)
                    self._announce_turn(end)
                case _:
                    self._skip(start, end)
        self._end_turn(len(self._text))
        return self._turns

    def _is_text(self, start: int, end: int, mark: str, kind: MarkKind) -> bool:
        """Return whether this is only the text of a mark, as in a program's string."""
        text = self._text
        if not self._in_reasoning and mark not in self._opened and self._is_in_literal(start):
            return True
        if kind is MarkKind.CLOSES_REASONING:
            if self._reasoning_closed and text.startswith(_QUOTES, end):
                return True
            if self._in_reasoning:
                return False
        elif kind is MarkKind.CLOSES_TOOL_BLOCK:
            if mark not in self._opened or text.startswith((*_QUOTES, "`"), end):
                return True
        elif start > self._at and (
            _STRING_OPENS.match(text, start)
            or (text[start - 1] == "`" and kind is not MarkKind.OPENS_REASONING)
        ):
            # gpt-oss's bare headers follow a tool's output, which may end in anything.
            return not (self._in_harmony and mark.startswith("assistant"))
        return (
            start > self._at and not (self._in_harmony and self._in_reasoning) and self._programs.quote(start)
        )

    def _is_in_literal(self, at: int) -> bool:
        """Return whether what the model is saying is JSON or a list of calls, with a string at this place."""
        if self._literal_from != self._at:
            self._literal_from = self._at
            self._literal_to = self._at if _LITERAL_OPENS.match(self._text, self._at, at) else None
        if self._literal_to is not None and self._literal_to <= at:
            before = _LITERAL.match(self._text, self._literal_to, at)
            string = before and _STRING.match(self._text, before.end())
            self._literal_to = string.end() if string else None
        return self._literal_to is not None

    def _begin_turn(self, announced: bool) -> None:
        self._turn_start, self._announced = self._at, announced
        self._said: list[str] = []
        self._calls: list[str] = []
        # Calls after this many may yet turn out to be part of the reasoning.
        self._sure_calls = 0
        self._reasoning_closed = self._hides_text = False

    def _announce_turn(self, at: int) -> None:
        self._at, self._in_reasoning = at, False
        self._begin_turn(announced=True)

    def _end_turn(self, at: int, answered: bool = False) -> None:
        """`answered` says that a tool ran the calls, which are then real even in the midst of reasoning."""
        written = self._text[self._turn_start : at]
        if not self._announced and _BETWEEN_TURNS.fullmatch(written):
            return
        self._skip(at, at)
        if self._in_reasoning and not answered:
            del self._calls[self._sure_calls :]
        said = None if self._in_reasoning else without_end_tokens("\n".join(self._said))
        self._turns.append(Turn("assistant", written, said, tuple(self._calls), self._hides_text))

    def _skip(self, start: int, end: int) -> None:
        if start > self._at:
            self._said.append(self._text[self._at : start])
        self._at = end

    def _open_reasoning(self, at: int) -> None:
        if not self._in_reasoning:
            self._in_reasoning, self._reasoning_from, self._sure_calls = True, at, len(self._calls)

    def _take_back(self, at: int) -> None:
        """Note a closing mark that turns into reasoning what a reader has seen as the answer."""
        if self._reasoning_closed:
            spoken_to = self._reasoning_from if self._in_reasoning else at
            self._hides_text |= any(map(str.strip, (*self._said, self._text[self._at : spoken_to])))

    def _close_reasoning(self, end: int) -> None:
        # A closing mark needs no opening one, since chat templates often write that themselves.
        if self._in_reasoning or not self._reasoning_closed:
            del self._calls[self._sure_calls :]
        self._hides_text &= self._reasoning_closed
        self._said, self._at = [], end
        self._in_reasoning, self._reasoning_closed = False, True

    def _block_end(self, start: int, opener: str, ends_at: tuple[MarkKind, ...]) -> tuple[int, int, bool]:
        """Return where a block's contents and the block itself end, and whether it is closed."""
        closer = self._closers[opener]
        if self._in_reasoning or not self._reasoning_closed:
            ends_at = (*ends_at, MarkKind.CLOSES_REASONING)
        for position in range(self._next, len(self._marks)):
            opens_at, closes_at, mark, kind = self._marks[position]
            if opens_at < start:
                continue
            if mark == closer:
                return opens_at, closes_at, True
            if kind in ends_at or (mark == opener and not self._is_text(opens_at, closes_at, mark, kind)):
                return opens_at, opens_at, False
        return len(self._text), len(self._text), False

    def _starts_line(self, start: int) -> bool:
        return start == self._at or self._text[start - 1] == "\n"

    def _output_follows(self, at: int) -> bool:
        at = match_end(_BETWEEN_TURNS, self._text, at)
        position = bisect_right(self._marks, at, key=mark_start) - 1
        return self._marks[position][0] == at and self._marks[position][3] is MarkKind.OPENS_OUTPUT

    def _call(self, start: int, end: int, opener: str) -> None:
        text = self._text
        everyday = opener in EVERYDAY_TAGS
        if not (
            everyday or self._starts_line(start) or _BODY_OPENS.match(text, end) or self._is_closed(opener)
        ):
            return
        plain_end = end if everyday else match_end(_PLAIN_BODY, text, end)
        body_end, block_end, closed = self._block_end(plain_end, opener, _ENDS_A_CALL)
        if everyday:
            # Search-R1 stops the model at the end of its query.
            ends_text = opener == "<search>" and match_end(_BETWEEN_TURNS, text, block_end) == len(text)
            if not (closed and (ends_text or self._output_follows(block_end))):
                return
            self._calls.append(text[start:block_end])
        else:
            self._calls.append(without_end_tokens(text[end:body_end]))
            # Mistral's closer also ends the turn in which the model answers.
            if self._closers[opener] not in END_TOKENS:
                self._opened.add(self._closers[opener])
        self._skip(start, block_end)
        self._skip_bare_turn()

    def _is_closed(self, opener: str) -> bool:
        return self._next < len(self._marks) and self._marks[self._next][2] == self._closers[opener]

    def _output(self, start: int, end: int, opener: str) -> None:
        text, closer = self._text, self._closers[opener]
        follows_call = bool(self._calls) or (self._used_tools and opener not in EVERYDAY_TAGS)
        if not follows_call and not self._output_goes_on(start):
            # No call asked for it, so it ends no turn. It is still no answer.
            if self._starts_line(start) or (opener not in EVERYDAY_TAGS and self._is_closed(opener)):
                self._skip(start, self._block_end(end, opener, ())[1])
                self._hides_text = True
            return
        self._end_turn(
            self._at if match_end(_BETWEEN_TURNS, text, self._at) >= start else start, answered=True
        )
        body_end, block_end = self._output_end(opener)
        self._turns.append(Turn("tool", text[end:body_end].strip("\n")))
        self._at, self._used_tools = block_end, True
        self._opened.add(closer)
        self._begin_turn(announced=False)
        self._skip_bare_header()

    def _output_end(self, opener: str) -> tuple[int, int]:
        """Return where an output's contents and the output end. Only its own closer counts within it."""
        closer, resumes_at = self._closers[opener], None
        # Search-R1 cuts long results short, closer and all, and the model goes on with a mark of its own.
        may_be_cut = opener == "<information>"
        for position in range(self._next, len(self._marks)):
            at, end, mark, kind = self._marks[position]
            if mark == closer:
                return at, end
            if may_be_cut and resumes_at is None and (kind is MarkKind.OPENS_REASONING or mark == "<search>"):
                resumes_at = at
            elif mark == opener and resumes_at is not None:
                break
        return (resumes_at or len(self._text),) * 2

    def _output_goes_on(self, start: int) -> bool:
        return (
            self._used_tools
            and not self._announced
            and match_end(_BETWEEN_TURNS, self._text, self._at) >= start
        )

    def _skip_bare_header(self) -> None:
        if not self._used_tools:
            return
        if header := _BARE_MODEL_HEADER.match(self._text, self._at):
            self._announce_turn(header.end())
        else:
            self._skip_bare_turn()

    def _skip_bare_turn(self) -> None:
        header = _BARE_OTHER_HEADER.match(self._text, self._at)
        if header and not self._output_follows(self._at):
            self._bare_output(self._at, header.end())

    def _bare_output(self, start: int, end: int) -> None:
        """Pass over another speaker's turn that has no mark but its role, up to the model's next turn."""
        self._end_turn(start, answered=True)
        text, marks = self._text, self._marks
        first = _BARE_MODEL_HEADER_IN_OUTPUT.search(text, end)
        body_end = header_end = len(text)
        if first:
            # The output may itself hold such a line. The real one is the last before the model's next mark.
            position = bisect_right(marks, first.start(), key=mark_start)
            limit = marks[position][0] if position < len(marks) else len(text)
            *_, last = first, *_BARE_MODEL_HEADER_IN_OUTPUT.finditer(text, first.end(), limit)
            body_end, header_end = last.span()
        self._enter_after("tool", text[end:body_end], header_end, announced=first is not None)

    def _enter_after(self, role: str, content: str, at: int, announced: bool) -> None:
        """Add another speaker's turn, and begin the model's next one."""
        self._turns.append(Turn(role, without_end_tokens(content).strip("\n")))
        self._used_tools, self._at, self._in_reasoning = True, at, False
        self._begin_turn(announced)

    def _other_turn(self, start: int, end: int, header: str) -> None:
        if header == BARE_LLAMA_HEADER:
            self._bare_output(start + 1, end)
            return
        self._end_turn(start, answered=True)
        text, inner = self._text, []
        body_end = header_end = len(text)
        while self._next < len(self._marks) and body_end == len(text):
            opens_at, closes_at, mark, kind = self._marks[self._next]
            self._next += 1
            if kind is MarkKind.OPENS_MODEL_TURN:
                body_end, header_end = opens_at, closes_at
            elif kind is MarkKind.OPENS_OUTPUT:
                inner.append((opens_at, closes_at, self._closers[mark]))
        role = "user" if not inner and ("user" in header.lower() or "[INST]" in header) else "tool"
        limits = [*(output[0] for output in inner[1:]), body_end]
        *earlier, last = [
            text[output_start:limit].partition(closer)[0]
            for (_, output_start, closer), limit in zip(inner, limits, strict=False)
        ] or [text[end:body_end]]
        self._turns += [Turn(role, content.strip("\n")) for content in earlier]
        self._enter_after(role, last, header_end, announced=body_end < len(text))

    def _harmony_message(self, start: int, end: int, header: str) -> None:
        """Deal with one of gpt-oss's messages, each of which has a header."""
        text, self._in_harmony = self._text, True
        if _HARMONY_FINAL.search(header):
            self._close_reasoning(end)
            if header.endswith(">"):
                self._skip(*self._harmony_bounds(end))
            return
        from_tool = text.endswith("to=", 0, start) or _HARMONY_SPEAKER.match(header)
        recipient = _HARMONY_RECIPIENT.search(header)
        if not from_tool and not recipient:
            self._open_reasoning(start)
            return
        body_end, message_end = self._harmony_bounds(end)
        if from_tool:
            self._end_turn(start, answered=True)
            role = "user" if header.startswith("<|start|>user") else "tool"
            self._enter_after(
                role, text[end:body_end].removesuffix("assistant"), message_end, announced=False
            )
        elif recipient:
            self._close_reasoning(message_end)
            body = text[end:body_end]
            # Muse names the tool again, in XML.
            self._calls.append(body if body.startswith("<atem:") else f"{recipient[1]} {body}")
            self._sure_calls = len(self._calls)

    def _harmony_bounds(self, start: int) -> tuple[int, int]:
        """Return where a message's contents end, and where the next message starts."""
        message_end = len(self._text)
        for position in range(self._next, len(self._marks)):
            at, _, _, kind = self._marks[position]
            if kind is MarkKind.HARMONY_HEADER and at >= start and not self._programs.quote(at):
                message_end = at
                break
        ends = (found.start() for found in _HARMONY_END.finditer(self._text, start, message_end))
        return next((at for at in ends if not self._programs.quote(at)), message_end), message_end
