"""Commands: `inspect --by`, `compare` and `filter` against `score` on 20,000 shuffled rollouts."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from loadtest.inputs import begin
from loadtest.measure import report, report_time
from loadtest.shapes import math_groups

ROLLOUTS = 20_000
GROUP_SIZE = 8
COMPLETION_CHARS = 1200
STEPS = 100


class Cost(NamedTuple):
    seconds: float
    # Of the largest process.
    peak_mb: float


def write_rollouts(path: Path, count: int) -> None:
    """As verl dumps them: a row for each completion, in no order."""
    groups = math_groups(count, count // GROUP_SIZE, GROUP_SIZE, COMPLETION_CHARS)
    rows = [
        {"input": f"Problem {number}", "output": each["text"], "gts": group["solution"]}
        # The stored score differs from ours on about half of the rows, so `compare` has much to write.
        | {"step": number % STEPS, "score": number % 2 * 1.2}
        for number, group in enumerate(groups)
        for each in group["completions"]
    ]
    random.Random(count).shuffle(rows)
    with path.open("w") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)


def run(*arguments: object) -> Cost:
    started = time.perf_counter()
    command = [sys.executable, "-m", "reward_service", *map(str, arguments)]
    # No completion repeats, and a verdict cache that fills towards its own bound would look like growth.
    environment = os.environ | {"REWARD_CACHE_ENTRIES": "0"}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def main() -> None:
    begin(__doc__, reads_cases=False)
    with tempfile.TemporaryDirectory() as name:
        small, large, out = (Path(name, f"{stem}.jsonl") for stem in ("small", "large", "out"))
        # In a process of its own: a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as writer:
            list(writer.map(write_rollouts, (small, large), (ROLLOUTS // 10, ROLLOUTS)))
        score = run("score", large)
        for command, *options in (
            ("inspect", "--by", "step", "--html", Path(name, "page.html")),
            ("compare", "--against-column", "score", "--out", out),
            ("filter", "--best", 2, "--out", out),
        ):
            whole, tenth = (run(command, file, *options) for file in (large, small))
            title = f"{command} {options[0]}"
            report_time(f"{title}, against score", whole.seconds, score.seconds)
            report(
                f"{title}: peak memory",
                whole.peak_mb,
                " MB",
                f"{tenth.peak_mb:.0f} MB on a tenth of the file",
            )


if __name__ == "__main__":
    main()
