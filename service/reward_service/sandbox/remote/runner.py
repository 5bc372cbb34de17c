"""Our side of the runner in a VM: installs it, hands it jobs and reads its responses, by shell commands."""

import asyncio
import base64
import io
import pickle
import uuid
import zipfile
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from reward_service.sandbox.interface import Ending, ProviderError, Run
from reward_service.sandbox.remote.calls import CallLoop, bounded, error_text, with_retries
from reward_service.sandbox.remote.fleet import Vm
from reward_service.sandbox.remote.guest.jobs import PAGE_BYTES, STDERR_BYTES, GuestJob

_GUEST = "reward_service.sandbox.remote.guest"
_GUEST_FILES = ["core/errors.py", "sandbox/interface.py", "sandbox/remote/guest/*.py"]
_GUEST_PACKAGES = [".", "core", "sandbox", "sandbox/remote"]
# A command is one argument of a shell, which Linux limits to 128 KiB. This much is 96 KiB in base64.
_COMMAND_BYTES = 72 << 10
_CALLS_AT_ONCE = 8
# In JSON, a control character takes six.
_JSON_BYTES_PER_BYTE = 6

_Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class _Response(BaseModel):
    job: str
    runs: list[tuple[Ending, int, str, str, _Seconds, _Seconds]]


class Runner:
    def __init__(self, loop: CallLoop, vm: Vm) -> None:
        self._loop = loop
        self._vm = vm
        self._home = f"/var/tmp/reward-service-{uuid.uuid4().hex}"
        unpack = [f"mkdir -p -m 700 {self._home}", f"cd {self._home}", "mkdir -p jobs"]
        unpack += [*write_commands("guest.zip", _guest_archive()), "python3 -m zipfile -e guest.zip ."]
        self._execute([" && ".join(unpack)])

    def do(self, job: GuestJob) -> list[Run]:
        name = uuid.uuid4().hex
        path = f"{self._home}/jobs/{name}"
        # Protocol 5 is read by every Python that the runner supports.
        content = zlib.compress(pickle.dumps(job, protocol=5), 1)
        if len(content) <= _COMMAND_BYTES:
            steps = write_commands(path, content)
        else:
            steps = []
            self._loop.wait(with_retries(lambda: bounded(self._vm.upload(path, content))))
        steps += [f"cd {self._home}", f"python3 -m {_GUEST} jobs/{name}"]
        (first,) = self._execute([" && ".join(steps)])
        try:
            size, page = read_first_page(first, job)
            starts = range(PAGE_BYTES, size, PAGE_BYTES)
            rest = self._execute(
                [f"tail -c +{at + 1} {path}.response | head -c {PAGE_BYTES}" for at in starts]
            )
            return read_response("".join([page, *rest]), name, job)
        except ValueError as error:
            raise ProviderError(f"unreadable response: {error_text(error)}") from error

    def _execute(self, commands: Sequence[str]) -> list[str]:
        return self._loop.wait(execute_all(self._vm, commands))


async def execute_all(vm: Vm, commands: Sequence[str]) -> list[str]:
    slots = asyncio.Semaphore(_CALLS_AT_ONCE)

    async def execute(command: str) -> str:
        async with slots:
            return await with_retries(lambda: bounded(vm.execute(command)))

    calls = [asyncio.create_task(execute(command)) for command in commands]
    try:
        return await asyncio.gather(*calls)
    finally:
        for call in calls:
            call.cancel()


def write_commands(path: str, content: bytes) -> list[str]:
    """Commands that write a new file, in any order and however often each is run."""
    return [
        f"printf %s {base64.b64encode(content[start : start + _COMMAND_BYTES]).decode()} | base64 -d"
        f" | dd of={path} obs={_COMMAND_BYTES} seek={start // _COMMAND_BYTES} conv=notrunc status=none"
        for start in range(0, len(content), _COMMAND_BYTES)
    ]


def read_first_page(text: str, job: GuestJob) -> tuple[int, str]:
    """Return the whole response's size and its first page. Raises ValueError."""
    # A login shell may have printed a greeting first.
    size, page = text.rstrip().rpartition("\n")[2].split(" ")
    if int(size) > _largest_response(job):
        raise ValueError("larger than the job's limits allow")
    return int(size), page


def read_response(text: str, name: str, job: GuestJob) -> list[Run]:
    """Raises ValueError for anything but a whole response to this very job."""
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(base64.b64decode(text), _largest_response(job))
    except zlib.error as error:
        raise ValueError(str(error)) from None
    response = _Response.model_validate_json(content)
    if not inflater.eof or response.job != name or len(response.runs) != len(job.tasks):
        raise ValueError("cut short, or meant for another job")
    return [
        Run(ending, exit_code, output.encode("latin-1"), stderr.encode("latin-1"), cpu_seconds, wall_seconds)
        for ending, exit_code, output, stderr, cpu_seconds, wall_seconds in response.runs
    ]


def _largest_response(job: GuestJob) -> int:
    return sum(_JSON_BYTES_PER_BYTE * (task.limits.output_bytes + 2 * STDERR_BYTES) for task in job.tasks)


@cache
def _guest_archive() -> bytes:
    package = Path(__file__).parents[2]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for folder in _GUEST_PACKAGES:
            archive.writestr(str(Path(package.name, folder, "__init__.py")), "")
        for pattern in _GUEST_FILES:
            for path in package.glob(pattern):
                archive.writestr(str(path.relative_to(package.parent)), path.read_bytes())
    return content.getvalue()
