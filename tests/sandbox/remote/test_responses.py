"""Reading what providers send back."""

import base64
import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_service.sandbox.interface import Ending, Input, Limits, ProviderError, Run
from reward_service.sandbox.remote import runner
from reward_service.sandbox.remote.guest.jobs import GuestJob, Task, encode_response
from reward_service.sandbox.remote.piston import wire

TASK = Task(("true",), {}, Input(), Limits(cpu_seconds=1, memory_bytes=1 << 20, output_bytes=1000))
JOB = GuestJob((TASK,), patience_seconds=1)
RUN = Run(Ending.EXITED, 0, b"3\n", b"", 0.01, 0.02)
SECONDS = st.floats(0, 1e6)


@given(
    st.builds(Run, st.sampled_from(Ending), st.integers(-64, 255), st.binary(), st.binary(), SECONDS, SECONDS)
)
def test_a_runners_response_is_read_as_it_was_written(run):
    assert runner.read_response(encode_response("job", [run]).decode(), "job", JOB) == [run]


@pytest.mark.parametrize(
    "response",
    [
        pytest.param(b"", id="empty"),
        pytest.param(encode_response("job", [RUN])[:-4], id="cut-short"),
        pytest.param(encode_response("earlier", [RUN]), id="another-job"),
        pytest.param(encode_response("job", [RUN, RUN]), id="too-many-runs"),
        pytest.param(encode_response("job", [RUN._replace(cpu_seconds=float("nan"))]), id="nan"),
        pytest.param(encode_response("job", [RUN._replace(output="世")]), id="not-bytes"),
        pytest.param(base64.b64encode(zlib.compress(b" " * 10_000_000)), id="bomb"),
    ],
)
def test_a_broken_response_is_refused(response):
    with pytest.raises(ValueError):  # noqa: PT011
        runner.read_response(response.decode(), "job", JOB)


def test_a_login_shells_greeting_is_skipped():
    assert runner.read_first_page("Welcome to the VM\n4 abcd\n", JOB) == (4, "abcd")


def stage(stdout="started\n0\n0\n\nMwo=\nended", **changes):
    fields = {"stderr": "", "code": 0, "status": None, "cpu_time": 10, "wall_time": 20, "memory": 1000}
    return {"stdout": stdout, **fields, **changes}


def read_piston(**stages):
    return wire.read_response(json.dumps(stages).encode(), TASK).run


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        pytest.param(stage(), RUN[:3], id="exited"),
        pytest.param(stage(memory=1 << 30), RUN[:3], id="cached-files-are-not-memory"),
        pytest.param(stage(cpu_time=1100), RUN[:3], id="the-launchers-time-is-not-the-programs"),
        pytest.param(stage(cpu_time=1500), (Ending.TIME_LIMIT, -9, b""), id="whatever-the-report-says"),
        pytest.param(stage("started\n", status="TO"), (Ending.TIME_LIMIT, -9, b""), id="timed-out"),
        pytest.param(stage("started\n", status="SG"), (Ending.EXITED, -9, b""), id="killed-the-launcher"),
        pytest.param(
            stage("started\n", status="SG", memory=1 << 20), (Ending.MEMORY_LIMIT, -9, b""), id="oom"
        ),
    ],
)
def test_pistons_measures_decide(run, expected):
    assert read_piston(run=run)[:3] == expected


@pytest.mark.parametrize(
    "run",
    [
        pytest.param(stage(status="XX"), id="internal-error"),
        pytest.param(
            stage("", status="RE", code=2, stderr="tar: No space left"), id="before-the-program-ran"
        ),
        pytest.param({"stdout": "started\n", "stderr": "", "code": 0, "signal": None}, id="a-piston-too-old"),
    ],
)
def test_pistons_faults_are_never_the_programs(run):
    with pytest.raises(ProviderError) as raised:
        read_piston(run=run)
    assert not isinstance(raised.value, wire.TamperedError)


def test_a_timeout_costs_the_same_on_a_busy_server():
    assert (
        read_piston(run=stage("started\n", status="TO", cpu_time=1300, wall_time=30_000)).wall_seconds == 1.3
    )
    slept = read_piston(run=stage("started\n10300\n137\n\n\nended", wall_time=30_000))
    assert (slept.ending, slept.wall_seconds) == (Ending.TIME_LIMIT, 10)


def test_a_build_that_fails_on_a_later_test_is_the_programs():
    failed = stage("", code=None, status="TO", cpu_time=20_000)
    assert read_piston(compile=failed, run=failed) == Run(Ending.EXITED, 1, b"", b"", 0, 20)
