"""What the policy's tokenizer tells of a completion that TRL has decoded."""

from collections.abc import Mapping, Sequence
from typing import Any

from reward_client.reasoning import ReasoningMarks
from reward_client.tokenizer import as_written, special_tokens

_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")


class Policy:
    def __init__(
        self, processor: Any, template_options: Mapping[str, Any], marks: ReasoningMarks, trainer: Any
    ) -> None:
        """`processor` is a tokenizer, a processor that holds one, or None."""
        self._processor, self._options = processor, template_options
        self._tokenizer = tokenizer = getattr(processor, "tokenizer", processor)
        special = special_tokens(tokenizer)
        # A model may stop on more than its tokenizer's end token. Only the trainer knows on which.
        others = getattr(trainer, "eos_token_ids", None) or special.values()
        named = (getattr(tokenizer, name, None) for name in ("eos_token_id", "pad_token_id"))
        self.end_ids = {token_id for token_id in (*others, *named) if token_id is not None}
        # The marks that open reasoning whose end TRL drops from the text.
        self.dropped_marks = {
            opener for opener, closer in marks.closers.items() if any(token in closer for token in special)
        }
        self._parses = any(
            getattr(tokenizer, name, None) for name in ("response_template", "response_schema")
        )

    def render(self, prompt: Any, *, opens_turn: bool = True) -> str:
        """Return the prompt as the model saw it, or "" if that is unknown."""
        if isinstance(prompt, str):
            return prompt
        if prompt is None or self._processor is None:
            return ""
        options = {"tokenize": False, "add_generation_prompt": opens_turn, **self._options}
        return str(self._processor.apply_chat_template(prompt, **options))

    def restored(self, completion: Any, ids: Sequence[int], prompt: Any, prefill: str) -> Any:
        """Return the completion with its last turn as the model wrote it.

        TRL drops marks that are special tokens, so reasoning reads as an answer. Its parser keeps only the
        last block of reasoning, and not where it stood or whether it closed.
        """
        if self._tokenizer is None or not completion:
            return completion
        if isinstance(completion, str):
            return as_written(self._tokenizer, ids, self.end_ids) if self.dropped_marks else completion
        *earlier, last = completion
        is_split = any(key in last for key in _REASONING_KEYS)
        is_altered = is_split or self._parses or self.dropped_marks
        if not is_altered or last.get("role") != "assistant" or last.get("tool_calls"):
            return completion
        text = as_written(self._tokenizer, ids, self.end_ids)
        if earlier:
            opened, closed = self.render(prompt), self.render(prompt, opens_turn=False)
            header = opened[len(closed) :] if opened.startswith(closed) else ""
            if not header or header not in text:
                return completion
            text = text.rpartition(header)[2]
        # Reasoning in other marks stays split off: the server then puts it in the tags that `format` pays.
        if is_split and not prefill and "<think>" not in text:
            return completion
        return [*earlier, {"role": "assistant", "content": text}]
