"""What `doctor` tries."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import aclosing, closing
from functools import partial

from reward_service.core.errors import RewardServiceError, SetupError
from reward_service.core.settings import Settings, current_settings
from reward_service.rewards.llm_judge.asking import why_no_judge
from reward_service.rewards.llm_judge.client import Judge, JudgeVerdict
from reward_service.rewards.llm_judge.prompts import reference_question
from reward_service.sandbox.interface import CompileError, Input, Limits, Sandbox, SandboxError
from reward_service.sandbox.languages import LANGUAGES, Language
from reward_service.sandbox.local import Check, self_check
from reward_service.sandbox.remote.piston.sandbox import PistonSandbox, parse_endpoints
from reward_service.sandbox.remote.piston.server import name_of
from reward_service.sandbox.selection import Provider, open_provider

_REDIS_SECONDS = 5
_REDIS_KEY = "reward:doctor"
_TRIED = {"It is the city of Lima.": JudgeVerdict.YES, "It is Quito.": JudgeVerdict.NO}


def all_checks() -> Iterator[Check]:
    try:
        settings = current_settings()
    except SetupError as error:
        yield Check("settings", False, "one is wrong, so nothing else was tried", str(error))
        return
    yield Check("settings", True, f"programs run in the sandbox {settings.sandbox!r}")
    yield from self_check()
    yield _try_redis(settings)
    yield _try_judge(settings)
    for name, hint in ("e2b", os.environ.get("E2B_API_KEY")), ("morph", os.environ.get("MORPH_API_KEY")):
        if hint or settings.sandbox == name:
            yield from _try_provider(name, partial(open_provider, name))
    if settings.piston_endpoints or settings.sandbox == "piston":
        yield from _try_pistons(settings)


def _try_redis(settings: Settings) -> Check:
    if not settings.redis_url:
        return Check("redis", True, "not configured; each replica keeps a cache of its own")
    from redis import Redis, RedisError
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    url = settings.redis_url.get_secret_value()
    try:
        with Redis.from_url(url, socket_timeout=_REDIS_SECONDS, retry=Retry(NoBackoff(), 0)) as redis:
            # The cache writes by script, which a replica or an access rule may refuse.
            redis.eval("return redis.call('SET', KEYS[1], 1, 'EX', 1)", 1, _REDIS_KEY)
            redis.mget(_REDIS_KEY)
    except (RedisError, ValueError) as error:
        fix = "Start Redis or correct REWARD_REDIS_URL. It only shares the cache, so you can also unset it."
        return Check("redis", False, str(error), fix)
    return Check("redis", True, "takes writes and reads")


def _try_judge(settings: Settings) -> Check:
    if not (settings.judge_url or settings.judge_model):
        return Check("judge", True, "not configured; only `llm_judge` and `fallback` need one")
    if cause := why_no_judge():
        return Check("judge", False, "is half set", cause)

    async def verdicts() -> list[JudgeVerdict]:
        questions = [
            reference_question("What is the capital of Peru?", ("Lima",), answer) for answer in _TRIED
        ]
        async with aclosing(Judge(settings.model_copy(update={"judge_retry_seconds": 0}))) as judge:
            return [await judge.ask(question) for question in questions]

    try:
        given = asyncio.run(verdicts())
    except SandboxError as error:
        fix = "Check REWARD_JUDGE_URL (it ends in /v1), REWARD_JUDGE_MODEL and REWARD_JUDGE_API_KEY."
        return Check("judge", False, str(error), fix)
    if given != list(_TRIED.values()):
        return Check("judge", False, "answers, but misjudges a plain question", "Use a stronger model.")
    return Check("judge", True, "accepts a right answer and rejects a wrong one")


def _try_pistons(settings: Settings) -> Iterator[Check]:
    try:
        urls = parse_endpoints(settings.piston_endpoints)
    except SetupError as error:
        yield Check("piston", False, "has no address", str(error))
        return
    for url in urls:
        yield from _try_provider(name_of(url), partial(PistonSandbox, [url]))


def _try_provider(name: str, opened: Callable[[], Provider]) -> Iterator[Check]:
    try:
        with closing(opened()) as provider:
            provider.check()
            for language in LANGUAGES.values():
                if language.runs_on_providers:
                    yield _try_language(f"{name}, {language.name}", provider, language)
                else:
                    yield Check(f"{name}, {language.name}", False, "needs REWARD_SANDBOX=local", absent=True)
    except SetupError as error:
        yield Check(name, False, "runs no programs", str(error))


def _try_language(name: str, sandbox: Sandbox, language: Language) -> Check:
    try:
        with sandbox.load(language.program(language.example)) as executable:
            run = executable.run(Input(), Limits())
    except RewardServiceError as error:
        return Check(name, False, "is refused", str(error))
    except SandboxError as error:
        return Check(
            name, False, str(error), "The provider failed. Look at its status or logs, and try again."
        )
    except CompileError as error:
        problem = str(error)
    else:
        if run.output.strip() == b"ok":
            return Check(name, True, "ran a program")
        problem = run.stderr.decode(errors="replace") or run.ending.value
    return Check(
        name, False, f"a right program fails: {problem.strip()}", f"Install {language.name} there again."
    )
