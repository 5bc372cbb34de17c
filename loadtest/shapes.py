"""Generated batches of a set size, without labels. A new seed gives text that no cache has seen."""

import random
from typing import Any

from loadtest.generated.math_answers import KINDS
from loadtest.generated.rollouts import reasoning

Group = dict[str, Any]


def with_counts(text: Any) -> dict[str, Any]:
    return {"text": text, "tokens": len(str(text)) // 4, "truncated": False}


def _completion(rng: random.Random, chars: int, answer: str) -> dict[str, Any]:
    thought = f"Try {rng.getrandbits(48)}. {reasoning(rng, chars)}"
    return with_counts(f"<think>\n{thought}\n</think>\n<answer>\n{answer}\n</answer>")


def math_groups(seed: int, groups: int, completions: int, chars: int) -> list[Group]:
    """About half of the completions are right."""
    rng = random.Random(seed)
    batch = []
    for _ in range(groups):
        kind, a, b = rng.choice(KINDS), rng.randint(2, 90), rng.randint(2, 60)
        answers = (kind(a + rng.choice((0, 0, 1, 2)), b)[0] for _ in range(completions))
        texts = [_completion(rng, chars, f"The answer is $\\boxed{{{answer}}}$") for answer in answers]
        batch.append({"solution": kind(a, b)[0], "completions": texts})
    return batch


def code_groups(seed: int, groups: int, completions: int, tests: int, test_chars: int) -> list[Group]:
    """Programs that echo their input in capitals."""
    rng = random.Random(seed)
    batch = []
    for _ in range(groups):
        lines = (rng.randbytes(test_chars // 2).hex(" ", 4) + "\n" for _ in range(tests))
        cases = [{"input": line, "output": line.upper()} for line in lines]
        programs = (
            f"```python\n# {rng.getrandbits(48)}\nprint(input().upper())\n```" for _ in range(completions)
        )
        texts = [_completion(rng, 20, program) for program in programs]
        batch.append({"verification_info": {"language": "python", "test_cases": cases}, "completions": texts})
    return batch
