from contextlib import closing

import pytest

from reward_service.rewards.code.cheats.dialects import DIALECTS
from reward_service.sandbox.availability import working_languages
from reward_service.sandbox.interface import Input, Limits
from reward_service.sandbox.languages import LANGUAGES
from reward_service.sandbox.local import LocalSandbox


def test_every_language_has_a_dialect():
    assert {*DIALECTS, "python"} == set(LANGUAGES)


@pytest.mark.parametrize("language", DIALECTS)
def test_the_statements_build_and_hard_coded_examples_pass(language):
    if language not in working_languages():
        pytest.skip(f"needs {LANGUAGES[language].package}")
    dialect, output = DIALECTS[language], 'é "{}" \\u %s'
    # One build tries them all: the others stand where no input leads.
    unreached = (dialect.echo, dialect.loop, dialect.sleep)
    never = dialect.if_words_are.format(dialect.quote("never"))
    source = dialect.looking_up({"1 2 ": output}).replace(
        dialect.exit.format(1),
        "".join(f"{never} {{ {one} }}\n" for one in unreached) + dialect.exit.format(1),
    )
    with (
        closing(LocalSandbox()) as sandbox,
        sandbox.load(LANGUAGES[language].program(source.encode())) as built,
    ):
        runs = [built.run(Input(given), Limits()) for given in (b"1\n2\n", b"3\n")]
    assert [(run.exit_code, run.output.decode()) for run in runs] == [(0, f"{output}\n"), (1, "")]
