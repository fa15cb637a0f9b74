"""Every link, anchor and path in the docs leads somewhere, and so does every link to them."""

import re
from urllib.parse import urlsplit

import pytest

from docs.pages import PAGES, ROOT, code_spans, inline_tokens, tokens_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
SOURCE_FOLDERS = ("models", "service", "deploy", "loadtests", ".ci")
SOURCES = [
    path
    for path in [*ROOT.iterdir(), *(p for name in SOURCE_FOLDERS for p in (ROOT / name).rglob("*"))]
    if path.suffix in (".py", ".js", ".html", ".yaml", ".yml", ".toml", ".sh", ".c", ".h")
    or path.name in ("Makefile", "Dockerfile", "run")
]


def anchors_of(page):
    """The addresses that GitHub gives its headings."""
    tokens = tokens_of(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    titles = ["".join(child.content for child in heading.children) for heading in headings]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(link, page):
    address = urlsplit(link)
    target = page.parent / address.path if address.path else page
    return target.exists() and (not address.fragment or address.fragment in anchors_of(target))


def local_links(page):
    links = [token.attrs.get("href") or token.attrs.get("src") for token in inline_tokens(page)]
    return [link for link in links if link and not urlsplit(link).scheme]


@each_page
def test_its_links_resolve(page):
    assert [link for link in local_links(page) if not resolves(link, page)] == []


def test_links_from_code_and_deploy_files_resolve():
    links = [
        (str(path.relative_to(ROOT)), link)
        for path in SOURCES
        for link in re.findall(r"(?<![\w/])docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text())
    ]
    assert links
    assert [each for each in links if not resolves(each[1], ROOT / "README.md")] == []


def test_the_readme_leads_to_every_page_and_every_image_is_shown():
    def targets(page):
        return {(page.parent / urlsplit(link).path).resolve() for link in local_links(page)}

    assert set(ROOT.glob("docs/*.md")) <= targets(ROOT / "README.md")
    assert set(ROOT.glob("docs/images/*")) <= set().union(*map(targets, PAGES))


@each_page
def test_the_modules_and_folders_that_it_names_exist(page):
    """A page may give just the end of a path, such as `engine/thread.py`."""
    paths = [
        f"{path.relative_to(ROOT)}{'/' * path.is_dir()}"
        for name in (*SOURCE_FOLDERS, "tests")
        for path in [ROOT / name, *(ROOT / name).rglob("*")]
        if path.is_file() or any(each.name != "__pycache__" for each in path.iterdir())
    ] + [path.name for path in ROOT.iterdir()]
    is_path = r"\w[\w./-]*(/|\.(py|js|c|h|sql|sh))|(deploy|models|service|tests)/[\w./-]+"
    named = [span for span in code_spans(page) if re.fullmatch(is_path, span)]
    ends = {name: (f"/{name}", f"/{name}/") for name in named if not name.startswith("URL/")}
    assert [n for n, end in ends.items() if not any(f"/{p}".endswith(end) for p in paths)] == []
