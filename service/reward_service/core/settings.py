"""Every setting, read from the `REWARD_*` environment variables."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from reward_service.core.errors import SetupError

MIB = 1 << 20


def _user_folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or os.path.expanduser(default)) / "reward-service"


def mark_pairs(setting: str) -> list[tuple[str, str]]:
    """Return the opening and closing marks of a setting such as `<a>...</a>,[B]...[/B]`."""
    pairs = [pair.strip().partition("...")[::2] for pair in setting.split(",") if pair.strip()]
    if not all(opener and closer and opener != closer for opener, closer in pairs):
        raise ValueError("write each pair as OPEN...CLOSE with two different marks, as in <plan>...</plan>")
    return pairs


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True)

    token: SecretStr | None = None
    token_file: Path = Field(
        default_factory=lambda: _user_folder("XDG_STATE_HOME", "~/.local/state") / "token"
    )
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    plugins: str = ""
    recipes: Path | None = None
    reasoning_marks: str = ""
    tool_call_marks: str = ""
    tool_output_marks: str = ""

    workers: PositiveInt | None = None
    code_slots: PositiveInt | None = None
    network_slots: PositiveInt = 256

    max_body_bytes: PositiveInt = 256 * MIB
    max_completions: PositiveInt = 65_536
    max_completion_bytes: PositiveInt = 4 * MIB
    max_pending_bytes: PositiveInt = 512 * MIB
    max_pending_completions: PositiveInt = 131_072
    max_pending_programs_per_slot: PositiveInt = 1024

    cache_entries: int = Field(default=200_000, ge=0)
    test_store_bytes: int = Field(default=1024 * MIB, ge=0)
    redis_url: SecretStr | None = None
    redis_timeout_seconds: PositiveFloat = 0.5
    redis_ttl_seconds: PositiveInt = 7 * 24 * 3600

    sandbox: Literal["local", "e2b", "morph", "piston"] = "local"
    isolation: Literal["auto", "landlock", "bubblewrap"] = "auto"
    python: str | None = None
    build_dir: Path = Field(default_factory=lambda: _user_folder("XDG_CACHE_HOME", "~/.cache"))
    tests_dir: DirectoryPath | None = None

    provider_slots: PositiveInt = 20
    provider_starts_per_second: PositiveFloat = 1.0
    e2b_template: str | None = None
    morph_snapshot: str | None = None
    piston_endpoints: str | None = None

    judge_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    judge_model: str | None = None
    judge_api_key: SecretStr | None = None
    judge_options: str = "{}"
    judge_calls: PositiveInt = 256
    judge_retry_seconds: float = Field(default=60, ge=0)

    max_test_memory_mb: PositiveInt = 4096
    max_test_cpu_seconds: PositiveFloat = 30
    max_test_wall_seconds: PositiveFloat = 60
    provider_call_seconds: PositiveFloat = 120
    task_seconds: PositiveFloat = 570
    deadline_seconds: PositiveFloat = 600
    linger_seconds: float = Field(default=60, ge=0)
    drain_grace_seconds: float = Field(default=0, ge=0)

    def as_variables(self) -> dict[str, str]:
        """Return the environment variables from which a worker reads these same settings."""
        plain = {
            name: value.get_secret_value() if isinstance(value, SecretStr) else value for name, value in self
        }
        return {
            f"REWARD_{name.upper()}": "" if value is None else str(value) for name, value in plain.items()
        }

    @model_validator(mode="before")
    @classmethod
    def _over_environment(cls, given: dict[str, Any]) -> dict[str, Any]:
        variables = {name.lower(): value for name, value in os.environ.items() if value}
        found = {name: variables[key] for name in cls.model_fields if (key := f"reward_{name}") in variables}
        return found | given

    @field_validator("plugins", mode="before")
    @classmethod
    def _joined(cls, paths: object) -> str:
        return ",".join(map(str, paths)) if isinstance(paths, list | tuple) else str(paths)

    @field_validator("reasoning_marks", "tool_call_marks", "tool_output_marks")
    @classmethod
    def _paired(cls, marks: str) -> str:
        mark_pairs(marks)
        return marks

    @field_validator("judge_options", mode="before")
    @classmethod
    def _json_object(cls, options: object) -> str:
        parsed = json.loads(options) if isinstance(options, str) else options
        if not isinstance(parsed, dict):
            raise ValueError('should be a JSON object, such as {"max_tokens": 4096}')
        return json.dumps(parsed)

    @field_validator("token", "judge_api_key", mode="before")
    @classmethod
    def _trimmed(cls, token: object) -> object:
        """A secret that was made from a file ends in a newline, which no header can carry."""
        if not isinstance(token, str):
            return token
        if not token.strip():
            raise ValueError("holds only white space")
        return token.strip()

    @model_validator(mode="after")
    def _timeouts_nest(self) -> Self:
        # The first two score a test 0 and the rest give null: out of order, a slow program would earn a null.
        names = ["max_test_cpu_seconds", "max_test_wall_seconds", "task_seconds", "deadline_seconds"]
        if self.sandbox != "local":
            names.insert(2, "provider_call_seconds")
        if any(getattr(self, inner) >= getattr(self, outer) for inner, outer in pairwise(names)):
            order = " < ".join(f"REWARD_{name.upper()} ({getattr(self, name):g})" for name in names)
            raise ValueError(f"timeouts must nest as {order}")
        return self


_in_use: ContextVar[Settings] = ContextVar("settings")


def current_settings() -> Settings:
    """Return the settings of the scorer that the caller works for, or outside one the environment's."""
    return _in_use.get(None) or read_settings()


@contextmanager
def use_settings(settings: Settings) -> Iterator[Settings]:
    """Make these the current settings of this thread or task, and of the tasks that it starts."""
    token = _in_use.set(settings)
    try:
        yield settings
    finally:
        _in_use.reset(token)


def read_settings(**overrides: Any) -> Settings:
    """Return the environment's settings with these on top. Raises SetupError, which names the variable."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        problems = [
            "".join(f"REWARD_{str(name).upper()}: " for name in problem["loc"])
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        ]
        raise SetupError("; ".join(problems)) from None
