"""The manual names all that the product has, and nothing that it lacks."""

import re

import pytest

from reward_service.core.built_in_recipes import RECIPES
from reward_service.core.catalog import current_catalog
from reward_service.core.reasons import Reason
from reward_service.core.settings import Settings
from tests.docs.commands import options_of
from tests.docs.manual import PAGES, REPOSITORY, TABLES, code_spans

SETTINGS = {f"REWARD_{name.upper()}": field for name, field in Settings.model_fields.items()}
CLIENT_SETTINGS = {"REWARD_URL", "REWARD_RETRY_SECONDS", "REWARD_TOKENIZER"}
UNITS = {"": 1, "MiB": 1 << 20, "GiB": 1 << 30, "days": 24 * 3600}


def text_of(page):
    return (REPOSITORY / f"docs/{page}.md").read_text()


@pytest.mark.parametrize(
    ("page", "names"),
    [("settings", SETTINGS), ("rewards", [*current_catalog().rewards, *Reason]), ("recipes", RECIPES)],
)
def test_every_name_is_documented(page, names):
    assert [name for name in names if f"`{name}`" not in text_of(page)] == []


def test_the_documented_options_are_the_commands():
    options = set().union(*map(options_of, ["serve", "score", "inspect", "compare", "filter", "audit"]))
    assert set(re.findall(r"--\w[\w-]*", text_of("cli"))) == options | {"--version"}


def test_the_documented_metrics_are_the_servers(server):
    served = re.findall(r"^# TYPE (reward_\w+)", server.http.get("/metrics").text, re.MULTILINE)
    documented = re.findall(r"`(reward_\w+)`", text_of("monitoring"))
    assert set(documented) == {name for name in served if not name.endswith("_created")}


def test_the_documented_defaults_are_the_settings():
    rows = [row for table in TABLES if table.page.stem == "settings" for row in table.rows]
    numbers = {name: field.default for name, field in SETTINGS.items() if type(field.default) in (int, float)}
    cells = {name: row["Default"].partition(" ") for row in rows for name in code_spans(row["Variable"])}
    assert {
        name: float(cells[name][0].replace(",", "")) * UNITS[cells[name][2]] for name in numbers
    } == numbers


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_a_page_names_only_real_settings_and_its_links_lead_somewhere(page):
    text = page.read_text()
    assert set(re.findall(r"\bREWARD_[A-Z0-9_]+", text)) - SETTINGS.keys() - CLIENT_SETTINGS == set()
    prose = re.sub(r"^```.*?^```$|`[^`\n]*`", "", text, flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [page.name for page in REPOSITORY.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_contributing_names_only_real_files():
    paths = re.findall(r"`(\.?\w+/[\w./]*)`", (REPOSITORY / "CONTRIBUTING.md").read_text())
    folders = REPOSITORY, REPOSITORY / "service/reward_service"
    assert paths
    assert [path for path in paths if not any((folder / path).exists() for folder in folders)] == []
