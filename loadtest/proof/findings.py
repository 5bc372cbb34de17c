"""What a proof reports."""

from typing import NamedTuple

from loadtest.driver import Load, Outcome


class Finding(NamedTuple):
    claim: str
    figure: str
    holds: bool
    # Means something only on a quiet machine.
    is_speed: bool = False

    def __str__(self) -> str:
        return f"  {'ok' if self.holds else 'FAILED':6}  {self.claim:52}  {self.figure}"


def verdict_findings(*loads: Load) -> list[Finding]:
    checked = sum(load.rows(Outcome.SERVED, Outcome.WRONG) for load in loads)
    wrong = [reply.detail for load in loads for reply in load.having(Outcome.WRONG)]
    failed = [reply.detail for load in loads for reply in load.having(Outcome.FAILED)]
    return [
        Finding(
            "no wrong verdict",
            f"{checked:,} completions checked{_examples(wrong)}",
            checked > 0 and not wrong,
        ),
        Finding("no request failed or lost", f"{len(failed)} failed{_examples(failed)}", not failed),
    ]


def _examples(details: list[str]) -> str:
    return "".join(f"\n      {detail}" for detail in sorted(set(details))[:5])
