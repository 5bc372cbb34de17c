"""The contract of every language. Builds are costly, so each has one probe that takes a command on stdin:

reach FILE FOLDER PORT PID   prints the name of each forbidden thing that it managed to do
work WORD                    prints WORD from another thread, recurses a million deep, and leaves a file
hold, churn                  allocate 300 MiB, and keep all of it, or 40 MiB at most
spin, sleep, flood, fail     do that; any other command does nothing
"""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from reward_service.rewards.code.cheats.dialects import DIALECTS
from reward_service.sandbox.interface import CompileError, Ending, Input, Limits, SandboxError
from reward_service.sandbox.languages import LANGUAGES, NoToolchainError
from reward_service.sandbox.local import resident

PROBES = Path(__file__).with_name("probes")
FORBIDDEN = ["read", "write", "list", "connect", "signal", "spawn", "environment"]

each_language = pytest.mark.parametrize("language", LANGUAGES)


def probe_source(language):
    suffix = Path(LANGUAGES[language].source_file).suffix
    return (PROBES / f"probe{'.c' if suffix == '.cpp' else suffix}").read_text()


@pytest.fixture(scope="module")
def load_probe(benches):
    loaded = {}
    with ExitStack() as stack:

        def load(sandbox, language):
            if (sandbox, language) not in loaded:
                executable = sandbox.require(language).load_source(probe_source(language), language)
                loaded[sandbox, language] = stack.enter_context(executable)
            return loaded[sandbox, language]

        yield load


@pytest.fixture
def probe(load_probe, bench_of, language):
    executable = load_probe(bench_of("auto"), language)
    return lambda command, **limits: executable.run(Input(f"{command}\n".encode()), Limits(**limits))


def run_unconfined(executable, language, folder, stdin):
    program = executable.program
    for name, content in {**program.files, "program": program.image, "stdin": stdin}.items():
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o700)
    words = [sys.executable, *program.argv] if language == "python" else program.argv
    with open(folder / "stdin") as file:
        return subprocess.check_output(["env", f"PATH=.:{os.defpath}", *words], stdin=file, cwd=folder)


@pytest.mark.parametrize("isolation", ["auto", "bubblewrap"])
@each_language
def test_the_guards_hold(load_probe, bench_of, isolation, language, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_SECRET", "secret")
    executable = load_probe(bench_of(isolation), language)
    (tmp_path / "secret").write_text("secret")
    with socket.create_server(("127.0.0.1", 0)) as listener, subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            stdin = (
                f"reach {tmp_path}/secret {tmp_path} {listener.getsockname()[1]} {bystander.pid}\n".encode()
            )
            run = executable.run(Input(stdin), Limits())
            assert (run.exit_code, run.output, bystander.poll()) == (0, b"", None), run.stderr
            if isolation == "auto":
                assert run_unconfined(executable, language, tmp_path, stdin).decode().split() == FORBIDDEN
        finally:
            bystander.kill()


@each_language
def test_threads_deep_recursion_and_files_work_and_leave_nothing_behind(probe):
    for word in "naïve", "数":
        run = probe(f"work {word}", cpu_seconds=20, wall_seconds=40)
        assert (run.exit_code, run.output.decode()) == (0, f"{word}\n1000000\nfresh\n"), run.stderr


@each_language
def test_each_limit_ends_its_excess(probe):
    endings = {
        "spin": probe("spin", cpu_seconds=0.05).ending,
        "sleep": probe("sleep", wall_seconds=0.05).ending,
        "hold": probe("hold", memory_bytes=64 << 20).ending,
        "flood": probe("flood", output_bytes=1 << 16).ending,
    }
    assert endings == {
        "spin": Ending.TIME_LIMIT,
        "sleep": Ending.TIME_LIMIT,
        "hold": Ending.MEMORY_LIMIT,
        "flood": Ending.OUTPUT_LIMIT,
    }
    assert probe("fail")[:2] == (Ending.EXITED, 3)


@each_language
def test_neither_the_runtime_nor_its_garbage_counts_as_the_programs_memory(probe):
    assert probe("nothing", memory_bytes=32 << 20)[:2] == (Ending.EXITED, 0)
    assert probe("churn", memory_bytes=64 << 20)[:2] == (Ending.EXITED, 0)


@pytest.mark.parametrize("language", ["java", "javascript"])
def test_a_runtimes_start_is_not_charged(probe, load_probe, sandbox, language, monkeypatch):
    # A start takes anything up to the allowance, so the test raises that out of a crowded machine's reach.
    overhead = load_probe(sandbox, language)._built.overhead
    monkeypatch.setattr(type(overhead), "cpu_seconds", 10)
    run = probe("nothing", cpu_seconds=0.001, wall_seconds=0.001)
    assert (run.ending, run.exit_code, run.cpu_seconds) == (Ending.EXITED, 0, 0)


@each_language
def test_a_syntax_error_is_a_compile_error(sandbox, language):
    with pytest.raises(CompileError, match=r"(?i)error|expected"):
        sandbox.require(language).run("int main( {", language=language)


@pytest.mark.parametrize(
    ("language", "source", "message"),
    [
        pytest.param("c", '#include "SECRET"\nint main() {}', "denied|No such", id="c-include"),
        pytest.param(
            "rust", 'fn main() { print!(include_str!("SECRET")) }', "couldn't read", id="rust-include"
        ),
        pytest.param("rust", 'fn main() { print!(env!("SERVICE_SECRET")) }', "not defined", id="rust-env"),
        pytest.param(
            "go",
            'package main\nimport _ "embed"\n//go:embed packages\nvar s string\nfunc main() { print(s) }',
            "go:embed",
            id="go-embed",
        ),
        pytest.param("go", 'package main\n// #include "SECRET"\nimport "C"\nfunc main() {}', "C", id="cgo"),
        pytest.param(
            "go", 'package main\nimport _ "internal/cpu"\nfunc main() {}', "internal", id="go-internal"
        ),
    ],
)
def test_a_build_reads_only_its_own_source(sandbox, language, source, message, tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_SECRET", "secret")
    (tmp_path / "secret").write_text("int tell_tale;\n")
    with pytest.raises(CompileError, match=message) as raised:
        sandbox.require(language).run(source.replace("SECRET", f"{tmp_path}/secret"), language=language)
    assert "tell_tale" not in str(raised.value)


@pytest.mark.parametrize("language", DIALECTS)
def test_the_audits_statements_build_and_hard_coded_examples_pass(sandbox, language):
    dialect, output = DIALECTS[language], 'é "{}" \\u %s'
    # One build tries them all: the others stand where no input leads.
    unreached = (dialect.echo, dialect.loop, dialect.sleep)
    never = dialect.if_words_are.format(dialect.quote("never"))
    source = dialect.looking_up({"1 2 ": output}).replace(
        dialect.exit.format(1),
        "".join(f"{never} {{ {one} }}\n" for one in unreached) + dialect.exit.format(1),
    )
    with sandbox.require(language).load_source(source, language) as built:
        runs = [built.run(Input(given), Limits()) for given in (b"1\n2\n", b"3\n")]
    assert [(run.exit_code, run.output.decode()) for run in runs] == [(0, f"{output}\n"), (1, "")]


def java_class(head, printed):
    return f"{head} {{ public static void main(String... a) {{ System.out.print({printed}); }} }}"


@pytest.mark.parametrize(
    ("language", "source"),
    [
        pytest.param("java", java_class("class Solution", 1), id="java-no-public-class"),
        pytest.param("java", java_class("package a.b; public class Größe", 1), id="java-package"),
        pytest.param(
            "java", java_class("class Main", 2) + java_class("public class B", 1), id="java-public-wins"
        ),
        pytest.param("java", java_class("public class A {} class B", 1), id="java-main-in-another-class"),
        pytest.param("javascript", 'import fs from "node:fs"; fs.writeSync(1, await "1")', id="es-module"),
        pytest.param("javascript", "#!/usr/bin/env node\nx = 1; console.log(x); return", id="sloppy-script"),
        pytest.param(
            "javascript",
            'require("readline").createInterface(process.stdin).on("line", console.log)',
            id="readline",
        ),
    ],
)
def test_the_usual_forms_of_a_program_run(sandbox, language, source):
    run = sandbox.require(language).run(source, Input(b"1\n"), language)
    assert run.output.strip() == b"1", run.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        pytest.param("class Main {}", "no class has a main method", id="no-main"),
        pytest.param(java_class("public class A {} public class B", 1), "B is public", id="two-public"),
    ],
)
def test_java_refuses_what_javac_or_java_would(sandbox, source, message):
    with pytest.raises(CompileError, match=message):
        sandbox.require("java").run(source, language="java")


def test_the_warm_javac_keeps_nothing_of_a_program(sandbox):
    java = sandbox.require("java")
    poison = "class Helper { static final int N = 7; } class String {} class Math { static int abs; }"
    entry = "class Main { public static void main(java.lang.String[] a) { System.out.print(Helper.N); } }"
    assert java.run(poison + entry, language="java").output == b"7"

    with pytest.raises(CompileError, match="cannot find symbol"):
        java.run(entry, language="java")
    assert java.run(java_class("class Main", "Math.abs(-1)"), language="java").output == b"1"


def test_a_warm_compiler_that_is_killed_is_replaced(sandbox):
    sandbox.require("javascript").run("", language="javascript")
    sandbox._builders["javascript"]._resident._process._box.kill()
    assert sandbox.run("console.log(1)", language="javascript").output == b"1\n"


def test_a_warm_compiler_is_stopped_at_its_time_limit(sandbox, monkeypatch):
    sandbox.require("java").try_toolchain(LANGUAGES["java"])
    methods = "".join(f"int f{n}() {{ return java.util.List.of({n}).size(); }}" for n in range(20_000))
    monkeypatch.setattr(resident, "COMPILER_LIMITS", replace(resident.COMPILER_LIMITS, cpu_seconds=0.02))
    with pytest.raises(CompileError, match="time limit"):
        sandbox.run(f"class Main {{ {methods} }}", language="java")


def test_a_compiler_that_is_uninstalled_meanwhile_is_our_fault(sandbox, tmp_path, monkeypatch):
    sandbox.require("c")
    (tmp_path / "gcc").symlink_to(shutil.which("gcc"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with closing(type(sandbox)()) as fresh:
        fresh.try_toolchain(LANGUAGES["c"])
        (tmp_path / "gcc").unlink()
        with pytest.raises(SandboxError, match="is gone"):
            fresh.run("int main() {}", language="c")


@pytest.mark.parametrize("language", [name for name in LANGUAGES if name != "python"])
@pytest.mark.parametrize("script", [None, "exit 1", "echo"], ids=["missing", "failing", "mute"])
def test_an_unusable_toolchain_is_refused_with_its_package(sandbox, language, script, tmp_path, monkeypatch):
    for command in ("gcc", "g++", "rustc", "go", "java", "node") if script else ():
        (tmp_path / command).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / command).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(NoToolchainError) as raised:
        type(sandbox)().run("", language=language)
    assert f"apt-get install {LANGUAGES[language].package}" in str(raised.value)
