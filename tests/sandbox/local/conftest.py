import os
from collections import defaultdict
from contextlib import suppress
from operator import itemgetter

import psutil
import pytest

from reward_service.sandbox.interface import Input, Limits, Program
from reward_service.sandbox.languages import LANGUAGES, NoToolchainError, toolchains_of
from reward_service.sandbox.local import LocalSandbox, landlock
from tests.sandbox.isolation import require_isolation


class Bench(LocalSandbox):
    """A sandbox with shorthands for programs of one file."""

    def load_source(self, source, language="python", **options):
        name = LANGUAGES[language].source_file
        return self.load(Program(language, {name: source.encode()}, (name,), **options))

    def run(self, source, given=None, language="python", **limits):
        with self.load_source(source, language) as executable:
            return executable.run(given or Input(), Limits(**limits))

    @staticmethod
    def processes_in(folder):
        """A box's fork server, then its child if it has one. Bubblewrap's own process is left out."""
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if process.cwd() == folder and process.name() != "bwrap":
                    found.append((len(process.parents()), process))
        return [process for _, process in sorted(found, key=itemgetter(0))]

    def require(self, language):
        try:
            toolchains_of(LANGUAGES[language])
        except NoToolchainError:
            if os.environ.get("REQUIRE_ALL_LANGUAGES"):
                raise
            pytest.skip(f"needs {LANGUAGES[language].package}")
        return self


@pytest.fixture(scope="module")
def benches():
    """One for each kind of isolation, kept warm from test to test."""
    kept = defaultdict(Bench)
    yield kept
    for bench in kept.values():
        bench.close()


@pytest.fixture
def bench_of(benches, monkeypatch):
    def bench(kind):
        setting = kind.removesuffix("-abi-1")
        require_isolation(setting)
        if kind != setting:
            # A ruleset that names only the first ABI's rights is enforced as that kernel would.
            monkeypatch.setattr(landlock, "abi", lambda: 1)
        monkeypatch.setenv("REWARD_ISOLATION", setting)
        return benches[kind]

    return bench


@pytest.fixture
def sandbox(bench_of):
    return bench_of("auto")


@pytest.fixture(params=["landlock", "bubblewrap"])
def each_sandbox(request, bench_of):
    return bench_of(request.param)


@pytest.fixture(params=["landlock", "landlock-abi-1", "bubblewrap"])
def each_wall(request, bench_of):
    """For tests of what can be reached, which is all that Landlock's versions differ in."""
    return bench_of(request.param)
