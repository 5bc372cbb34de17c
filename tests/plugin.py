"""A plug-in whose completions say what to do, installed through the real entry point group."""

import asyncio
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from loadtest.harness import running_server
from reward_service.core.errors import BadRequestError
from reward_service.core.scheduling import current_scheduler
from reward_service.rewards import Completion, Reason, Score, reward

REPOSITORY = Path(__file__).parent.parent


def obey(completion, group, params):
    """Does what the completion says."""
    command, _, argument = completion.text.partition(" ")
    if command == "sleep":
        time.sleep(float(argument))
    elif command == "wait-for":
        Path(f"{argument}.waiting").write_text(str(os.getpid()))
        wait_until(Path(argument).exists)
    elif command == "touch":
        Path(argument).touch()
    elif command == "die-always":
        os.kill(os.getpid(), signal.SIGKILL)
    elif command == "die-once" and not Path(argument).exists():
        Path(argument).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    elif command == "odd-details":
        return Score(1, details={"ratio": float("nan"), (1, 2): 3, "kind": int})
    elif command == "raise":
        raise KeyError(argument)
    elif command == "refuse":
        raise BadRequestError("refused")
    elif command == "nan":
        return Score(float("nan"))
    elif command == "unsure":
        return Score.null(Reason.BAD_REFERENCE)
    elif command == "count":
        with open(argument, "a") as calls:
            calls.write("x")
    return Score(1)


async def obey_async(completion, group, params):
    """Sleeps without blocking, and otherwise does as `obey`."""
    command, _, argument = completion.text.partition(" ")
    if command == "exit":
        raise SystemExit
    if command != "await":
        return obey(completion, group, params)
    try:
        Path(f"{argument}.waiting").touch()
        while not Path(argument).exists():
            await asyncio.sleep(0.01)
        return 1
    finally:
        Path(f"{argument}.ended").touch()


def obey_in_steps(completion, group, params):
    """Obeys each line as a step, and stops after the first that says "stop". Names each step's worker."""
    lines = completion.text.splitlines()

    def step(index):
        obey(Completion(lines[index]), group, params)
        return lines[index], os.getpid()

    done = current_scheduler().run_steps(len(lines), step, lambda: lambda result: result[0] == "stop")
    return Score(
        len(done), details={"lines": [line for line, _ in done], "workers": [pid for _, pid in done]}
    )


def register():
    reward("obey")(obey)
    reward("obey_cached", version="1", also_reads=["topic"])(obey)
    reward("obey_in_code_slot", runs_code=True)(obey)
    reward("obey_cached_in_code_slot", runs_code=True, version="1")(obey)
    reward("obey_in_steps", runs_code=True)(obey_in_steps)
    reward("obey_async")(obey_async)


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.01)


@contextmanager
def server_with_plugin(folder, **env):
    metadata = folder / "obey-1.dist-info"
    metadata.mkdir(exist_ok=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: obey\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[reward_service.rewards]\nobey = obey_plugin\n")
    (folder / "obey_plugin.py").write_text("from tests.plugin import register\nregister()\n")
    paths = filter(None, [str(folder), str(REPOSITORY), os.environ.get("PYTHONPATH")])
    with running_server(PYTHONPATH=os.pathsep.join(paths), **env) as server:
        yield server
