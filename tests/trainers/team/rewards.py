"""A team's own rewards, which read columns that no built-in one does."""

import sys
import time
from pathlib import Path

from reward_service.rewards import reward

# Else the test of a busy server would wait as long as verl does.
if adapter := sys.modules.get("reward_service.server.adapters.sandbox_fusion"):
    adapter.GRACE_SECONDS = 0


@reward("in_secret", columns=["secret"], correctness=True)
def in_secret(completion, group, params):
    return float(completion.final_text in group.get("secret"))


@reward("echoes_prompt", also_reads=["prompt"])
def echoes_prompt(completion, group, params):
    return float(completion.final_text in str(group.prompt))


@reward("call_count")
def call_count(completion, group, params):
    return len(completion.tool_calls)


@reward("broken")
def broken(completion, group, params):
    raise RuntimeError("This reward has a bug.")


@reward("holds_a_slot", runs_code=True)
def holds_a_slot(completion, group, params):
    """Makes the file that the completion names, and waits until that is gone."""
    held = Path(completion.text)
    held.touch()
    while held.exists():
        time.sleep(0.01)
    return 1


def note_the_preparation(group, params):
    with open(group.get("notes"), "a") as notes:
        notes.write("x")
    return len(group.get("secret"))


@reward("slow_size", columns=["secret"], also_reads=["notes"], prepare=note_the_preparation, version="1")
def slow_size(completion, size, params):
    time.sleep(0.003)
    return size
