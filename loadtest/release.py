"""Release 0.1.0 as a baseline, from the git history."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE_COMMIT = "59969ad"


@contextmanager
def release_variables() -> Iterator[dict[str, str]]:
    """Yield the environment variables under which `python -m reward_service` is that release."""
    archive = subprocess.check_output(
        ["git", "archive", f"{RELEASE_COMMIT}:service"], cwd=Path(__file__).parents[1]
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield {"PYTHONPATH": folder}
