"""Finds the manual's examples: every fenced block, and every table of completions.

A block's kind is its language and the word after it, as in ```yaml verl. One of kind `output` shows what the
block before it gives. One that opens with `# NAME.py` or `# NAME.yaml` is a `file` for the reader to save,
and `from=PATH` marks a quote of our source.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

REPOSITORY = Path(__file__).parents[2]
PAGES = [
    page
    for pattern in ("*.md", "docs/*.md", "examples/**/*.md", "plugins/*.md")
    for page in sorted(REPOSITORY.glob(pattern))
]
DOCUMENTED_URL = "http://127.0.0.1:8790"


@dataclass(frozen=True)
class Example:
    page: Path
    line: int

    def __str__(self):
        return f"{self.page.relative_to(REPOSITORY)}:{self.line}"


@dataclass(frozen=True)
class Block(Example):
    kind: str
    path: str
    code: str
    output: str | None = None


@dataclass(frozen=True)
class Table(Example):
    # The YAML of the `<!-- scored ... -->` above it.
    scored: dict | None
    # Each maps a heading to its cell. The code spans of both are kept between backticks.
    rows: list[dict[str, str]]


def parsed(page):
    return SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(page.read_text())).walk()


def blocks_of(page):
    blocks = []
    for node in parsed(page):
        assert node.type != "code_block", f"{page}:{node.map[0] + 1}: fence this block, so that it is checked"
        if node.type == "fence":
            kind, _, path = re.sub(r"^bash\b", "sh", node.info).partition("=")
            if saved_as := re.match(r"# (\S+\.(?:py|yaml))\n", node.content):
                kind, path = f"{kind} file", saved_as[1]
            if kind.endswith(" output"):
                blocks[-1] = replace(blocks[-1], output=node.content)
            else:
                blocks.append(Block(page, node.map[0] + 1, kind, path, node.content))
    return blocks


def tables_of(page):
    for node in parsed(page):
        if node.type == "table":
            headings, *rows = (
                [cell.children[0].content for cell in row.children] for part in node.children for row in part
            )
            above = node.previous_sibling
            comment = above and above.type == "html_block" and re.match("<!-- scored (.*)-->", above.content)
            scored = yaml.safe_load(comment[1]) if comment else None
            yield Table(
                page, node.map[0] + 1, scored, [dict(zip(headings, row, strict=True)) for row in rows]
            )


def code_spans(cell):
    return [span.strip() for _, span in re.findall(r"(`+)(.+?)\1(?!`)", cell)]


def shows(shown, actual):
    """Return whether the text is as a page shows it. There `...` stands for anything, and spacing is free."""
    parts = (re.escape(" ".join(part.split())) for part in shown.split("..."))
    return bool(re.fullmatch(".*".join(parts), " ".join(actual.split())))


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
TABLES = [table for page in PAGES for table in tables_of(page)]
