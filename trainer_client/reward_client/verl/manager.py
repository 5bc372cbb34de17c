"""A reward manager for verl. It sees the tokens, of which a reward function is told nothing."""

import asyncio
from itertools import compress
from typing import Any

from reward_client.tokenizer import as_written, special_tokens
from reward_client.verl.scoring import Rollout, VerlSample
from reward_client.verl.setup import VerlSetup

# Enough for any mark that opens reasoning, with the white space after it.
_PROMPT_END_TOKENS = 32


class RewardManager:
    """For `reward.reward_manager`. Its options are `reward.reward_kwargs`."""

    def __init__(self, config: Any, tokenizer: Any, **_: Any) -> None:
        self._tokenizer, self._limit = tokenizer, int(config.actor_rollout_ref.rollout.response_length)
        self._end_ids = {tokenizer.eos_token_id, *special_tokens(tokenizer).values()}
        known = {"tokenizer": tokenizer, "max_response_length": self._limit}
        self._setup = VerlSetup({**(config.reward.get("reward_kwargs") or {}), **known}, by_label=True)

    async def run_single(self, data: Any) -> dict[str, Any]:
        # Of an agent's several sequences, verl scores the last.
        sample = await asyncio.to_thread(self._sample, data[len(data) - 1])
        reward = await self._setup.tasks.submit(sample)
        return {"reward_score": reward["score"], "reward_extra_info": reward}

    @classmethod
    def assemble_rm_scores(cls, data: Any, scores: list[float]) -> Any:
        from verl.experimental.reward_loop.reward_manager.base import (  # type: ignore[import-not-found, unused-ignore]
            RewardManagerBase,
        )

        return RewardManagerBase.assemble_rm_scores(data, scores)

    def _sample(self, item: Any) -> VerlSample:
        row, (prompt_ids, ids) = item.non_tensor_batch, _unpadded(item)
        rollout = Rollout(
            prompt=list(row["raw_prompt"]) if "raw_prompt" in row else None,
            prompt_end=as_written(self._tokenizer, prompt_ids[-_PROMPT_END_TOKENS:], end_ids=()),
            tokens=len(ids),
            truncated=len(ids) >= self._limit and ids[-1] not in self._end_ids,
        )
        extra_info = {**(row.get("extra_info") or {}), **(row.get("tool_extra_fields") or {})}
        completion = as_written(self._tokenizer, ids, self._end_ids)
        truth = row["reward_model"]["ground_truth"]
        return VerlSample(row.get("data_source"), completion, truth, extra_info, rollout)


def _unpadded(item: Any) -> tuple[list[int], list[int]]:
    """Return the ids of the prompt and of the response."""
    row, (prompt, response) = (
        item.non_tensor_batch,
        (item.batch[key].tolist() for key in ("prompts", "responses")),
    )
    # The agent loop pads the two apart and the mask whole, so there only the lengths are right.
    if "prompt_len" in row and "response_len" in row:
        return prompt[: row["prompt_len"]], response[: row["response_len"]]
    mask = item.batch["attention_mask"].tolist()
    return list(compress(prompt, mask)), list(compress(response, mask[len(prompt) :]))
