"""Turns the one value that verl, slime and OpenRLHF pass of a dataset row into a group's columns."""

from typing import Any

from reward_service.core.recipes import Recipe

TRAINER_LABEL = "trainer_label"


def unfold_label(columns: dict[str, Any], recipe: Recipe) -> None:
    """Turn a trainer's label into columns. An object gives its keys, such as a `data_source` to route by.

    The label is also the `ground_truth`, unless it is a row: one that has a column of golds or tests.
    """
    label = columns.pop(TRAINER_LABEL)
    fields, is_row = {}, False
    if isinstance(label, dict):
        references = {
            name
            for entry in recipe.entries
            for column in entry.reward.reference_columns(entry.params)
            for name in (column, column.partition(".")[0])
        }
        # An object around `test_cases` is the tests, and its other keys say how they run.
        own_keys = {"test_cases"} if "ground_truth" in references else set()
        is_row = not (references - own_keys).isdisjoint(label)
        fields = {name: value for name, value in label.items() if is_row or name not in own_keys}
    columns["ground_truth"] = None if is_row else label
    for name, value in fields.items():
        # The row's own `prompt` wins over the trainer's, since HumanEval's tests run it as code.
        if name != "prefill" and (value is not None or name not in columns):
            columns[name] = value
