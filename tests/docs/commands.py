"""Reads the manual's shell blocks, and checks each command against the repository without running it."""

import re
import shlex
import subprocess
import sys
import tomllib
from functools import cache
from itertools import dropwhile, pairwise

import yaml

from reward_service.core.catalog import current_catalog
from tests.docs.manual import REPOSITORY

OUR_PATH = re.compile(r"(?:\./)?((?:examples|deploy|loadtest|tests|trainer_client)\b[\w./-]*)")
# Only the paths that these are given can be checked here. tests/deploy and tests/training run the files.
OTHER_PROGRAMS = {"accelerate", "cd", "echo", "export", "kubectl", "pytest", "sbatch", "serve", "source"}


def script_of(block):
    """Return a block's commands as a script. A `console` block also holds their output."""
    if block.kind == "console":
        return "".join(re.findall(r"^\$ (.*\n)", block.code, re.MULTILINE))
    return block.code


def output_of(block):
    return re.sub(r"(?m)^\$ .*\n", "", block.code) if block.kind == "console" else block.output


def commands_of(block):
    """Return each command's words, without the variables that are set before it."""
    lexer = shlex.shlex(script_of(block).replace("\\\n", ""), posix=True, punctuation_chars="\n&")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " ", True, ""
    commands = [[]]
    for word in lexer:
        if word.strip("\n&"):
            commands[-1].append(word)
        else:
            commands.append([])
    uncommented = (words[: words.index("#")] if "#" in words else words for words in commands)
    bare = (list(dropwhile(re.compile(r"\w+=").match, words)) for words in uncommented)
    return [words for words in bare if words]


def runs_from_wheels(block):
    """Return whether tests/install runs the block."""
    if block.kind not in ("sh", "console"):
        return block.kind == "python"
    return all(
        program in ("curl", "cd", "echo") or (program == "reward-service" and arguments[0] != "serve")
        for program, *arguments in commands_of(block)
    )


def check_command(words):
    program, *arguments = words
    for path in filter(None, map(OUR_PATH.match, arguments)):
        assert (REPOSITORY / path[1]).exists() or is_module(path[1]), path[1]
    name = program.rpartition("/")[2]
    if name not in OTHER_PROGRAMS:
        assert name in CHECKS, f"Nothing checks the program {name}."
        CHECKS[name](arguments)


def is_module(name):
    path = REPOSITORY / name.replace(".", "/")
    return path.with_suffix(".py").exists() or (path / "__main__.py").exists()


@cache
def options_of(command):
    help_text = subprocess.check_output(
        [sys.executable, "-m", "reward_service", command, "--help"], text=True
    )
    return set(re.findall(r"--[\w-]+", help_text))


def check_reward_service(arguments):
    assert {word for word in arguments if word.startswith("--")} <= options_of(arguments[0])


def check_make(arguments):
    rules = "".join(path.read_text() for path in (REPOSITORY / "Makefile", *REPOSITORY.glob("*/*.mk")))
    for word in arguments:
        name, is_variable, _ = word.partition("=")
        assert re.search(rf"^{name} \?=" if is_variable else f"^{name}:", rules, re.MULTILINE), word


def check_pip(arguments):
    for folder, extra in re.findall(r"(\.\S*)\[(\w+)]", " ".join(arguments)):
        project = tomllib.loads((REPOSITORY / folder / "pyproject.toml").read_text())["project"]
        assert extra in project["optional-dependencies"]


def check_python(arguments):
    assert arguments[0] == "-m"
    assert arguments[1] in ("venv", "locust") or is_module(arguments[1])


def check_docker(arguments):
    services = yaml.safe_load((REPOSITORY / "compose.yaml").read_text())["services"]
    for before, word in pairwise(arguments):
        if before in ("up", "restart"):
            assert word in services
        if before == "--profile":
            assert any(word in service.get("profiles", ()) for service in services.values())
        if before == "--build-arg":
            assert f"ARG {word.partition('=')[0]}=" in (REPOSITORY / "docker/Dockerfile").read_text()


def check_trl(arguments):
    assert set(re.findall(r"reward_client\.(\w+)", " ".join(arguments))) <= current_catalog().rewards.keys()


CHECKS = {
    "docker": check_docker,
    "make": check_make,
    "pip": check_pip,
    "python": check_python,
    "python3": check_python,
    "reward-service": check_reward_service,
    "trl": check_trl,
}
