from collections import Counter

import pytest
from hypothesis import settings

from loadtest.harness import running_server
from reward_service.core.heap import collect_rarely, settle_heap

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
collect_rarely()


def pytest_collection_finish():
    settle_heap()


@pytest.fixture(scope="session")
def server():
    with running_server() as running:
        yield running


def pytest_terminal_summary(terminalreporter):
    """Say in one line what was skipped. A skip's reason is written "needs PACKAGE"."""
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", ())]
    counts = Counter(reason.removeprefix("Skipped: ").removeprefix("needs ") for reason in reasons)
    if counts:
        listed = ", ".join(f"{package} ({count})" for package, count in counts.most_common())
        terminalreporter.write_line(f"The skipped tests need: {listed}.")
