"""The program's entry. It starts the zygote before any slow import, so that the two load side by side."""

import gc
import sys
from contextlib import ExitStack

from reward_service.core.heap import collect_rarely
from reward_service.engine.executors.zygote import head_start

_FILE_COMMANDS = ("score", "inspect", "compare", "filter", "audit")
# With these a command needs no workers, or workers that only the parsed options can describe.
_NO_HEAD_START = ("--help", "--url", "--plugin")


def main() -> None:
    collect_rarely()
    command, *arguments = sys.argv[1:] or [""]
    with ExitStack() as stack:
        if command in ("serve", *_FILE_COMMANDS) and not any(a.startswith(_NO_HEAD_START) for a in arguments):
            stack.enter_context(head_start(warm=command == "serve"))
        # Spares the exit a search of every module for garbage.
        stack.callback(gc.freeze)
        from reward_service import cli

        cli.main()


if __name__ == "__main__":
    main()
