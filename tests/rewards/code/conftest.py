import shutil

import pytest

from loadtest.harness import running_server


@pytest.fixture(scope="session")
def tests_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("stored-tests", numbered=False)


@pytest.fixture(scope="session")
def small_server(tests_dir, tmp_path_factory):
    """It has one code slot, a folder of tests, and no language but Python."""
    commands = tmp_path_factory.mktemp("commands")
    if bwrap := shutil.which("bwrap"):
        (commands / "bwrap").symlink_to(bwrap)
    settings = {"REWARD_LINGER_SECONDS": 0, "REWARD_CODE_SLOTS": 1, "REWARD_WORKERS": 1}
    with running_server(PATH=commands, REWARD_TESTS_DIR=tests_dir, **settings) as running:
        yield running
