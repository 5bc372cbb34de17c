import pytest

from tests.plugin import server_with_plugin


@pytest.fixture(scope="session")
def obeying(tmp_path_factory):
    with server_with_plugin(tmp_path_factory.mktemp("plugin"), REWARD_CODE_SLOTS=1) as server:
        yield server
