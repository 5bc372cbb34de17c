from reward_service.rewards.code.cheats.dialects import DIALECTS
from reward_service.sandbox.languages import LANGUAGES


def test_every_language_has_a_dialect():
    """tests/sandbox/local/test_languages.py builds each, where the compilers are warm."""
    assert {*DIALECTS, "python"} == set(LANGUAGES)
