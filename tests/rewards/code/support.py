import shutil
from textwrap import dedent

import pytest

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")


def fenced(code, label="python"):
    return f"```{label}\n{dedent(code).strip()}\n```"


def stdin_tests(*pairs, language="python"):
    cases = [{"type": "stdin_stdout", "input": given, "output": wanted} for given, wanted in pairs]
    return {"verification_info": {"language": language, "test_cases": cases}}


def judged(server, columns, *replies, reward="code", **params):
    """The score and the reason of each reply."""
    reply = server.score([{"name": reward, "params": params}], [{**columns, "completions": list(replies)}])
    return list(zip(reply["scores"][reward], reply["reasons"][reward], strict=True))


def scores(server, columns, *programs, label="python", **options):
    return [score for score, _ in judged(server, columns, *(fenced(p, label) for p in programs), **options)]
