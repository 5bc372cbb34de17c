"""What a newcomer does: install outside the checkout, then follow the README and the docs."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from loadtest.services import answers, await_true, free_port
from tests.docs.commands import output_of, runs_from_wheels, script_of
from tests.docs.manual import BLOCKS, DOCUMENTED_URL, REPOSITORY, shows

MAIN_JOB = """
from reward_client import RewardClient

tests = {"test_cases": [{"input": "2", "output": "4"}]}
programs = [f"```python\\nprint(int(input()) * {n})\\n```" for n in (2, 3)]
groups = [
    {"solution": "\\\\sin^2 1 + \\\\cos^2 1", "completions": ["\\\\boxed{1}", "\\\\boxed{2}"]},
    {"verification_info": tests, "completions": programs},
]
print(RewardClient().score(groups, rewards=["accuracy", "code"]).total)
"""


class Installation:
    def __init__(self, folder, *requirements):
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {**os.environ, "PATH": f"{folder}/venv/bin:{os.environ['PATH']}", "REWARD_URL": self.url}
        self.run(sys.executable, "-m", "venv", "venv")
        self.install(*requirements)

    def install(self, *requirements):
        self.run("pip", "install", "-q", "-c", REPOSITORY / "constraints.txt", *requirements)

    def run(self, *command, folder=None):
        result = subprocess.run(
            command, cwd=folder or self.folder, env=self.env, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def serving(self):
        return serving(
            ["reward-service", "serve", "--port", str(self.port)], self.url, cwd=self.folder, env=self.env
        )


@contextmanager
def serving(command, url, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            await_true("the server", lambda: process.poll() is not None or answers(f"{url}/readyz"))
            assert process.poll() is None
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def from_wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder]
    subprocess.run([*build, REPOSITORY, REPOSITORY / "trainer_client"], check=True)
    installation = Installation(folder, *folder.glob("*.whl"))
    with installation.serving():
        yield installation


def test_the_main_job_from_wheels(from_wheels):
    assert json.loads(from_wheels.run("python", "-c", MAIN_JOB)) == [1, 0, 1, 0]


def test_the_main_job_from_a_git_url(tmp_path):
    url = f"git+{REPOSITORY.as_uri()}"
    installation = Installation(tmp_path, f"{url}#subdirectory=trainer_client")
    assert "reward-service" not in installation.run("pip", "list")
    installation.install(url)
    with installation.serving():
        assert json.loads(installation.run("python", "-c", MAIN_JOB)) == [1, 0, 1, 0]


def test_make_serve():
    port = free_port()
    with serving(["make", "serve", f"PORT={port}"], f"http://127.0.0.1:{port}", cwd=REPOSITORY):
        assert answers(f"http://127.0.0.1:{port}/rewards")


@pytest.mark.parametrize("block", list(filter(runs_from_wheels, BLOCKS)), ids=str)
def test_an_example_gives_what_its_page_shows(from_wheels, block, tmp_path):
    """It runs in a new folder, with the samples and the files that its page has shown so far."""
    shutil.copytree(REPOSITORY / "examples/samples", tmp_path / "examples/samples")
    for earlier in BLOCKS:
        if earlier.page == block.page and earlier.line < block.line and earlier.kind.endswith(" file"):
            (tmp_path / earlier.path).parent.mkdir(exist_ok=True)
            (tmp_path / earlier.path).write_text(earlier.code)
    if block.kind == "python":
        printed = from_wheels.run("python", "-c", block.code, folder=tmp_path)
    else:
        script = script_of(block).replace(DOCUMENTED_URL, from_wheels.url)
        # A command may fail only where the page shows its exit status.
        options = "-c" if "echo $?" in script else "-ec"
        printed = from_wheels.run("sh", options, f"exec 2>&1\n{script}", folder=tmp_path)
    if block.code.startswith("curl "):
        # tests/docs compares the response.
        assert "total" in json.loads(printed)
    else:
        assert shows(output_of(block) or "...", printed), printed
