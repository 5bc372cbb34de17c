"""A stand-in for a chat model's tokenizer, with one token for each character and each special token."""

import re
from types import SimpleNamespace

SPECIAL = ["<pad>", "<|im_end|>", "<|im_start|>", "[THINK]", "[/THINK]", "<|close|>", "<|sep|>"]
PAD, EOS = 0, 1


class StandInTokenizer:
    eos_token_id, pad_token_id = EOS, PAD

    def __init__(self, prefill="<think>\n", *, special=SPECIAL[:3], parses=False):
        self.prefill, self.response_template = prefill, {"fields": {}} if parses else None
        self.added_tokens_decoder = {
            SPECIAL.index(token): SimpleNamespace(content=token, special=True) for token in special
        }

    def apply_chat_template(self, messages, *, add_generation_prompt, enable_thinking=True, **_):
        opening = "<|im_start|>assistant\n" + (self.prefill if enable_thinking else "<think>\n\n</think>\n\n")
        return messages[-1]["content"] + opening * add_generation_prompt

    def encode(self, text):
        tokens = re.findall("|".join([*map(re.escape, SPECIAL), "."]), text, re.DOTALL)
        return [SPECIAL.index(token) if token in SPECIAL else ord(token) for token in tokens]

    def decode(self, ids, skip_special_tokens):
        kept = (each for each in ids if not (skip_special_tokens and each in self.added_tokens_decoder))
        return "".join(SPECIAL[each] if each < len(SPECIAL) else chr(each) for each in kept)
