import socket

import pytest
from typer.testing import CliRunner

from reward_service.cli import app, doctor_checks
from reward_service.sandbox.local import Check
from tests.sandbox.remote.standins.piston import STOCK_CAPS
from tests.sandbox.remote.support import needs_compiler


@pytest.fixture
def doctor(configure, stand_ins, monkeypatch):
    """Runs the command. The local sandbox's own checks have tests of their own, and are slow."""
    monkeypatch.setattr(doctor_checks, "self_check", lambda: [Check("sandbox", True, "works")])
    for stand_in in stand_ins.values():
        stand_in.reset()

    def doctor(**variables):
        configure(**variables)
        result = CliRunner().invoke(app, ["doctor"], catch_exceptions=False)
        return result.exit_code, result.output

    return doctor


NO_PROVIDERS = {"E2B_API_KEY": "", "MORPH_API_KEY": "", "REWARD_PISTON_ENDPOINTS": ""}


@needs_compiler
def test_every_configured_provider_runs_or_refuses_each_language(doctor, stand_ins):
    # E2B has Morph's runner, and its turn in the tests below.
    code, output = doctor(E2B_API_KEY="")
    assert code == 0, output
    for provider in "morph", f"Piston at {stand_ins['piston'].url}":
        for language in "python", "cpp", "c":
            assert f"ok    {provider}, {language}: ran a program" in output
        assert f"no    {provider}, rust: needs REWARD_SANDBOX=local" in output
    assert stand_ins["morph"].running() == 0


def test_each_failure_comes_with_its_fix(doctor, stand_ins):
    stand_ins["piston"].caps = STOCK_CAPS
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        redis = f"redis://:hunter2@127.0.0.1:{deaf.getsockname()[1]}"
        code, output = doctor(E2B_API_KEY="wrong", REWARD_MORPH_SNAPSHOT="", REWARD_REDIS_URL=redis)
    fixes = [line for line in output.splitlines() if "To fix" in line]
    settings = ["REWARD_REDIS_URL", "E2B_API_KEY", "REWARD_MORPH_SNAPSHOT", "PISTON_OUTPUT_MAX_SIZE"]
    assert code == 1
    assert all(setting in fix for setting, fix in zip(settings, fixes, strict=True))
    assert "hunter2" not in output


def test_only_configured_providers_are_tried(doctor, stand_ins):
    assert doctor(**NO_PROVIDERS)[0] == 0
    assert not any(stand_in.calls for stand_in in stand_ins.values())
    code, output = doctor(REWARD_SANDBOX="e2b")
    assert (code, "set E2B_API_KEY" in output) == (1, True)


def test_a_failed_local_check_fails_the_command(doctor, monkeypatch):
    monkeypatch.setattr(
        doctor_checks, "self_check", lambda: [Check("compiler", False, "missing", "Install g++.")]
    )
    code, output = doctor(**NO_PROVIDERS)
    assert code == 1
    assert "FAIL  compiler: missing\n      To fix: Install g++." in output


def test_a_wrong_setting_is_named(doctor):
    code, output = doctor(REWARD_SANDBOX="e2b", REWARD_PROVIDER_CALL_SECONDS=1)
    assert code == 1
    assert "timeouts must nest" in output
