"""SandboxFusion's `/run_code`, as verl calls it, on our sandbox."""

import asyncio
import json
import pickle
import time
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, BaseModel, Field

from reward_service.core.errors import BadRequestError, BusyError, NotInstalledError, UnavailableError
from reward_service.core.logs import log
from reward_service.core.settings import MIB, current_settings
from reward_service.core.validation import refuse_unknown, validated
from reward_service.engine.body import decode_json
from reward_service.engine.metrics import counter
from reward_service.engine.spool import Span, Spool
from reward_service.rewards.code.fences import canonical_language
from reward_service.sandbox.availability import require_language
from reward_service.sandbox.interface import (
    CompileError,
    Ending,
    Input,
    Limits,
    Run,
    SandboxError,
    UnsupportedError,
)
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.selection import program_sandbox
from reward_service.server.intake import engine_of, until_hang_up, upload_of
from reward_service.server.openapi import REFUSALS, Refusal, documented_body

router = APIRouter()

# verl waits for both timeouts and 10 s more, then fails the test. It retries a 504, so that must come first.
GRACE_SECONDS = 8
ADMISSION_SECONDS = 5
GATEWAY_TIMEOUT = 504

RUNS = counter(
    "reward_run_code_total", "Requests to /run_code: success, failed, retry or unsupported.", ["outcome"]
)
for _outcome in ("success", "failed", "retry", "unsupported"):
    RUNS.labels(_outcome)

Seconds = Annotated[float, Field(gt=0, le=3600)]
_RESPONSES: dict[int | str, dict[str, Any]] = {
    **{status: REFUSALS[status] for status in (401, 413, 422)},
    GATEWAY_TIMEOUT: {
        "model": Refusal,
        "description": "`SandboxError`: busy for too long, unable to run the program, or a fault.",
    },
}


class RunCodeRequest(BaseModel):
    code: str
    language: Annotated[str, AfterValidator(canonical_language)] = Field(examples=list(LANGUAGES))
    stdin: str | None = None
    compile_timeout: Seconds = 10
    run_timeout: Seconds = Field(10, description="CPU seconds, so that load changes no verdict.")
    memory_limit_mb: int = Field(-1, alias="memory_limit_MB", description="Below 1: the server's own limit.")
    files: dict[str, str | None] = Field({}, max_length=0, description="Not supported.")
    fetch_files: list[str] = Field([], max_length=0, description="Not supported.")


class Stage(BaseModel):
    status: Literal["Finished", "Error", "TimeLimitExceeded"] = "Finished"
    execution_time: float
    return_code: int | None
    stdout: str = ""
    stderr: str = ""


class RunCodeResponse(BaseModel):
    status: Literal["Success", "Failed"]
    message: str = ""
    compile_result: Stage | None = None
    run_result: Stage | None = None
    files: dict[str, str] = {}


class _RunCodeJob(NamedTuple):
    language: str
    code: bytes
    stdin: bytes
    limits: Limits


@router.post(
    "/run_code",
    response_model=RunCodeResponse,
    responses=_RESPONSES,
    openapi_extra=documented_body(RunCodeRequest),
)
async def run_code(request: Request) -> Response:
    """Run one program on one input, confined."""
    engine, started = engine_of(request), asyncio.get_running_loop().time()
    try:
        async with upload_of(request, ADMISSION_SECONDS) as (spool, body, _):
            job, seconds = await engine.read(_translate, spool, body)
            async with asyncio.timeout_at(started + seconds):
                run = engine.call("sandbox", _run_job, spool, job)
                status, response = await until_hang_up(request, run)
    except NotInstalledError as error:
        log.error("/run_code lacks this language, and verl will score it 0", cause=str(error))
        RUNS.labels("unsupported").inc()
        raise BadRequestError(str(error)) from None
    except UnsupportedError as error:
        log.error("/run_code cannot run this program, and verl will score it 0", cause=str(error))
        return _sandbox_error("unsupported", str(error))
    except TimeoutError:
        return _sandbox_error("retry", "No code slot came free in time. Retry, or add replicas.")
    except (BusyError, UnavailableError, SandboxError, OSError) as error:
        return _sandbox_error("retry", f"{str(error).rstrip('.')}. Retry, or add replicas.")
    RUNS.labels(status.lower()).inc()
    return Response(response, media_type="application/json")


def _sandbox_error(outcome: str, cause: str) -> Response:
    """Return our own fault with the one HTTP status that verl retries, and SandboxFusion's word for it."""
    RUNS.labels(outcome).inc()
    fields = {"status": "SandboxError", "message": cause, "detail": cause}
    return Response(json.dumps(fields), GATEWAY_TIMEOUT, media_type="application/json")


def _translate(spool: Spool, span: Span) -> tuple[Span, float]:
    """Write the body's job behind it. Return where that stands, and the seconds that verl will wait."""
    body = validated(RunCodeRequest, decode_json(spool.read(span)))
    refuse_unknown("language", "language", [body.language], LANGUAGES)
    job = _RunCodeJob(body.language, _bytes(body.code), _bytes(body.stdin or ""), _limits(body))
    seconds = min(
        body.compile_timeout + body.run_timeout + GRACE_SECONDS, current_settings().deadline_seconds
    )
    return spool.append(pickle.dumps(job)), seconds


def _run_job(spool: Spool, span: Span) -> tuple[str, str]:
    """Return the response's status and its JSON."""
    response = _execute(pickle.loads(spool.read(span)))
    return response.status, response.model_dump_json()


def _execute(job: _RunCodeJob) -> RunCodeResponse:
    require_language(job.language)
    language = LANGUAGES[job.language]
    program = language.program(job.code)
    started = time.perf_counter()
    try:
        with program_sandbox().load(program) as executable:
            built = Stage(execution_time=time.perf_counter() - started, return_code=0)
            run = executable.run(Input(job.stdin), job.limits)
    except CompileError as error:
        failed = Stage(
            execution_time=time.perf_counter() - started, return_code=1, stderr=_text(_bytes(str(error)))
        )
        if language.compiled:
            return RunCodeResponse(status="Failed", compile_result=failed)
        return RunCodeResponse(status="Failed", run_result=failed)
    return RunCodeResponse(
        status="Success" if run.ending is Ending.EXITED and run.exit_code == 0 else "Failed",
        message="" if run.ending is Ending.EXITED else run.ending.value,
        compile_result=built if language.compiled else None,
        run_result=_stage(run),
    )


def _limits(body: RunCodeRequest) -> Limits:
    settings = current_settings()
    memory_mb = body.memory_limit_mb if body.memory_limit_mb > 0 else settings.max_test_memory_mb
    return Limits(
        cpu_seconds=min(body.run_timeout, settings.max_test_cpu_seconds),
        # A sleeper must be stopped as the program's fault, well before the request would be retried as ours.
        wall_seconds=min(body.run_timeout + 1, settings.max_test_wall_seconds),
        memory_bytes=min(memory_mb, settings.max_test_memory_mb) * MIB,
    )


def _stage(run: Run) -> Stage:
    stage = Stage(
        execution_time=run.wall_seconds,
        return_code=run.exit_code,
        stdout=_text(run.output),
        stderr=_text(run.stderr),
    )
    if run.ending is not Ending.EXITED:
        stage.status = "TimeLimitExceeded" if run.ending is Ending.TIME_LIMIT else "Error"
        stage.return_code = None
    return stage


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _text(output: bytes) -> str:
    return output.decode(errors="replace")
