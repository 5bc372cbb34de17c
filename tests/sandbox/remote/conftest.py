import os
from contextlib import ExitStack, closing

import pytest
import tenacity

from reward_service.sandbox.remote import calls, fleet
from reward_service.sandbox.remote.toolchain import Survey
from reward_service.sandbox.selection import open_provider
from tests.sandbox.remote.standins.clouds import Cloud, E2bStandIn, MorphStandIn
from tests.sandbox.remote.standins.jail import why_no_jail
from tests.sandbox.remote.standins.piston import PistonStandIn

STAND_INS = {"e2b": E2bStandIn, "morph": MorphStandIn, "piston": PistonStandIn}
SURVEY = Survey(
    python=(3, 11),
    modules={"numpy"},
    pytest="",
    commands={"g++"},
    free_memory_bytes=1 << 40,
    largest_file_bytes=1 << 40,
)


@pytest.fixture(scope="session")
def stand_ins():
    """A stand-in for each provider. All three are always set, so that no SDK falls back to its real host."""
    if reason := why_no_jail():
        pytest.skip(reason)
    with ExitStack() as stack:
        yield {name: stack.enter_context(closing(kind())) for name, kind in STAND_INS.items()}


@pytest.fixture(scope="session")
def environment(stand_ins):
    variables = {
        "REWARD_PROVIDER_STARTS_PER_SECOND": "1000",
        # By default Morph's SDK builds 64 TLS contexts for each client, which takes seconds.
        "MORPH_HTTP_TRANSPORT_SHARDS": "1",
        "MORPH_CONFIG_PATH": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }
    for stand_in in stand_ins.values():
        variables |= stand_in.environment()
    return variables


@pytest.fixture
def short_backoff(monkeypatch):
    for module in calls, fleet:
        monkeypatch.setattr(module, "BACKOFF", tenacity.wait_fixed(0.01))


@pytest.fixture
def configure(environment, short_backoff, monkeypatch):
    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))

    configure(**environment)
    return configure


@pytest.fixture
def stand_in(name, stand_ins):
    for each in stand_ins.values():
        each.reset()
    return stand_ins[name]


@pytest.fixture
def connect(name, stand_in, configure):
    """Opens the provider with these settings. Whatever the test does, no VM may be left at its end."""
    with ExitStack() as stack:

        def connect(**variables):
            configure(**variables)
            return stack.enter_context(closing(open_provider(name)))

        yield connect
    if isinstance(stand_in, Cloud):
        assert stand_in.running() == 0
    stand_in.reset()


@pytest.fixture
def surveyed(connect, stand_in):
    """Like `connect`, for tests that are not about the image: a VM is not first asked what it has."""

    def surveyed(**variables):
        sandbox = connect(**variables)
        if isinstance(stand_in, Cloud):
            sandbox._known_survey = SURVEY
        return sandbox

    return surveyed
