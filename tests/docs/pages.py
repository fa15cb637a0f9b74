"""Reads the docs' pages, and finds their examples."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("models/checkpoints/*/README.md")),
]
_OUTPUTS = ("text", "json")
_DRAWINGS = ("mermaid",)


@dataclass
class Example:
    page: Path
    line: int
    language: str
    code: str
    files: dict[str, str]  # the page's blocks that have a title
    output_language: str | None = None
    output: str | None = None  # the block directly under it

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def tokens_of(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def inline_tokens(page):
    return [child for token in tokens_of(page) for child in token.children or ()]


def code_spans(page):
    return [token.content for token in inline_tokens(page) if token.type == "code_inline"]


def examples_of(page):
    """Every block of code that is neither a file, an example's output nor a drawing."""
    examples, files, above = [], {}, None
    for token in tokens_of(page):
        example, language = None, token.info.partition(" ")[0]
        if token.type not in ("fence", "code_block") or language in _DRAWINGS:
            pass
        elif title := re.search(r'title="(.+)"', token.info):
            files[title[1]] = token.content
        elif above and language in _OUTPUTS:
            above.output_language, above.output = language, token.content
        else:
            examples.append(
                example := Example(page, token.map[0] + 1, language, token.content, files)
            )
        above = example
    return examples, files
