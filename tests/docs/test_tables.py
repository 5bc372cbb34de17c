"""Every table of completions in the manual is scored.

The comment above it names the `reward`, and may give the row's `columns` and a `wrap` for each completion. A
heading in backticks is one more column, or a parameter. Each code span under a heading of `EXPECTED` is a
completion, in which `↵` is a line break. One under "Completion" must get what "Score" says: a number or null,
and perhaps a reason in backticks.
"""

import json
from contextlib import suppress

import pytest

from reward_service.core.catalog import current_catalog
from tests.docs.manual import TABLES, code_spans

EXPECTED = {"Paid": "1", "Not paid": "0", "Completion": None}
EXAMPLE_TABLES = [
    table for table in TABLES if table.scored or {"Not paid", "Completion"} & table.rows[0].keys()
]


def value_of(span):
    if span.startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(span)
    return span


def score_row(server, row, reward, columns=None, wrap="%s"):
    """Yield each completion of the row, with what it should get and what it gets."""
    named = {heading.strip("`"): code_spans(cell) for heading, cell in row.items() if heading.startswith("`")}
    given = {name: value_of(spans[0]) for name, spans in named.items() if spans}
    params = {
        name: given.pop(name) for name in current_catalog().rewards[reward].params.model_fields & given.keys()
    }
    cases = [
        (span, expected or row["Score"])
        for heading, expected in EXPECTED.items()
        for span in code_spans(row.get(heading, ""))
    ]
    assert cases, row
    group = {**(columns or {}), **given, "completions": [wrap % span.replace("↵", "\n") for span, _ in cases]}
    result = server.score([{"name": reward, "params": params}], [group])
    for (span, expected), score, reason in zip(
        cases, result["scores"][reward], result["reasons"][reward], strict=True
    ):
        wanted = json.loads(expected.split(",")[0]), code_spans(expected) or [reason]
        yield (given, span), wanted, (score and round(score, 2), [reason])


@pytest.mark.parametrize("table", EXAMPLE_TABLES, ids=str)
def test_a_table_gets_the_scores_that_it_shows(table, server):
    assert table.scored, "Put `<!-- scored {reward: NAME} -->` above this table."
    results = [result for row in table.rows for result in score_row(server, row, **table.scored)]
    assert [(case, got) for case, wanted, got in results if got != wanted] == []
