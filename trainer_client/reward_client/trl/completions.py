"""Reads what a completion's text does not show: its prefill, its token count, and whether it was cut off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reward_client.errors import RewardClientError
from reward_client.reasoning import UNOPENED_SHARE, ReasoningMarks
from reward_client.recipe import RemoteRecipe
from reward_client.tokenizer import loaded
from reward_client.trl.batch import TrainerBatch
from reward_client.trl.policy import Policy
from reward_client.trl.trainer import calls_directly, processor_of, template_options


@dataclass
class CompletionReader:
    # A tokenizer, a processor, or the name or folder of one. It serves where the trainer shows none.
    given_tokenizer: Any
    prefill: str | None
    chat_template_kwargs: Mapping[str, Any]
    first_batch_checked: bool = False

    def groups(
        self, batch: TrainerBatch, problems: list[range], recipe: RemoteRecipe, trainer: Any, function: Any
    ) -> list[dict[str, Any]]:
        processor = processor_of(trainer)
        if processor is None:
            processor = loaded(self.given_tokenizer)
        options = {**template_options(trainer), **self.chat_template_kwargs}
        policy = Policy(processor, options, recipe.marks, trainer)
        if batch.ids is not None and not policy.end_ids and "truncated" in recipe.needs:
            raise RewardClientError(
                "A reward needs to know which completions were cut off. "
                "Pass tokenizer= or set REWARD_TOKENIZER."
            )
        # A function of the user's in between may have changed the completions, and not their ids.
        reads_ids = batch.ids is not None and (trainer is None or calls_directly(trainer, function))
        prefills = [
            self._prefill(batch.prompts[rows.start], policy, recipe.marks, reads_ids) for rows in problems
        ]
        if processor is None and self.prefill is None and not self.first_batch_checked:
            _refuse_hidden_prefill(batch, problems, prefills, recipe.marks)
            self.first_batch_checked = bool(problems)
        groups = []
        for rows, prefill in zip(problems, prefills, strict=True):
            group, completions = batch.columns_of(rows.start), batch.completions[rows.start : rows.stop]
            if batch.ids is not None:
                prompt = batch.prompts[rows.start]
                completions = [
                    _counted(policy.restored(each, ids, prompt, prefill) if reads_ids else each, ids, policy)
                    for each, ids in zip(completions, batch.ids[rows.start : rows.stop], strict=True)
                ]
            group["completions"] = completions
            if prefill:
                group["prefill"] = prefill
            groups.append(group)
        return groups

    def _prefill(self, prompt: Any, policy: Policy, marks: ReasoningMarks, reads_ids: bool) -> str:
        if self.prefill is not None:
            return self.prefill
        prefill = marks.prefill_of(policy.render(prompt))
        # A tag that can never close would leave every completion unfinished.
        return "" if prefill.rstrip() in policy.dropped_marks and not reads_ids else prefill


def _counted(completion: Any, ids: Sequence[int], policy: Policy) -> dict[str, Any]:
    counted = {"text": completion, "tokens": len(ids)}
    if policy.end_ids:
        counted["truncated"] = len(ids) > 0 and int(ids[-1]) not in policy.end_ids
    return counted


def _refuse_hidden_prefill(
    batch: TrainerBatch, problems: list[range], prefills: list[str], marks: ReasoningMarks
) -> None:
    unopened = sum(
        marks.closes_unopened(prefill + _opening_text(batch.completions[row]))
        for rows, prefill in zip(problems, prefills, strict=True)
        for row in rows
    )
    if unopened and unopened >= UNOPENED_SHARE * len(batch.completions):
        raise RewardClientError(
            f"{unopened} of {len(batch.completions)} completions close reasoning that they never opened, "
            "so the chat template probably ends the prompt with <think>. Format rewards would fail, and "
            "unfinished reasoning would be paid. Pass tokenizer= (or set REWARD_TOKENIZER), or "
            'prefill="<think>\\n"; or prefill="" if the template writes no such tag.'
        )


def _opening_text(completion: Any) -> str:
    if isinstance(completion, list) and completion:
        completion = completion[0].get("content")
    return completion if isinstance(completion, str) else ""
