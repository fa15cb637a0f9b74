from pathlib import Path

import pytest

from dragoman.errors import InvalidField
from dragoman.sync.project_file import find_project, read_project
from dragoman.sync.record import Record

HEAD = "version: 1\nsource: en\ntargets: [de, fr-CA]\n"
FILES = "files:\n  - source: en.json\n    output: l/{target}.json\n"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project_of(text, *names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("<resources></resources>")
    Path("dragoman.yaml").write_text(text)
    return read_project(Path("dragoman.yaml"))


def no_record():
    return Record(Path("dragoman.lock"))


def entry(source, output, more=""):
    return f"{HEAD}files:\n  - source: '{source}'\n    output: '{output}'\n    {more}\n"


def outputs(plan, target="fr-CA"):
    return {str(task.source): str(task.output) for task in plan.tasks if task.target == target}


def test_the_first_version_of_the_format_is_read():
    """Every later release must read this text, and in the same way."""
    project = project_of(
        """\
version: 1
source: en
targets: [de, no, zh-Hans]
glossary: terms.csv
model: t5-small
url: http://127.0.0.1:8000
glossary_id: shop
strategy: greedy
spellings: {zh-Hans: cn}
files:
  - source: locales/en.json
    output: locales/{target}.json
  - source: docs/**/*.md
    output: i18n/{target}/{path}
    exclude: docs/drafts/**
    targets: [fr-CA]
    glossary: [docs.csv, {cart: panier}]
    encoding: cp1252
    mark_for_review: false
    max_tokens: 100
""",
        *("locales/en.json", "docs/a.md", "docs/b/c.md", "docs/drafts/d.md"),
    )
    assert [(str(task.output), task.target) for task in project.plan(no_record()).tasks] == [
        ("locales/de.json", "de"),
        ("locales/no.json", "no"),
        ("locales/cn.json", "zh-Hans"),
        ("i18n/fr-CA/a.md", "fr-CA"),
        ("i18n/fr-CA/b/c.md", "fr-CA"),
    ]
    assert (project.source, project.models, project.glossary_id) == ("en", ["t5-small"], "shop")
    assert [(e.glossaries, e.fields, e.encoding, e.mark_for_review) for e in project.entries] == [
        ([Path("terms.csv")], {"strategy": "greedy"}, None, True),
        (
            [Path("docs.csv"), {"cart": "panier"}],
            {"strategy": "greedy", "max_tokens": 100},
            "cp1252",
            False,
        ),
    ]


@pytest.mark.parametrize(
    ("source", "output", "there", "made"),
    [
        ("docs", "i18n/{target}/", "docs/a/b.md", "i18n/fr-CA/a/b.md"),
        ("docs/*.md", "{folder}/{stem}.{target}.md", "docs/b.md", "docs/b.fr-CA.md"),
        ("*.md", "{folder}/{target}/{name}", "b.md", "fr-CA/b.md"),
        ("docs/a/b.md", "{target}/{path}", "docs/a/b.md", "fr-CA/b.md"),
        ("*/en/*.json", "{folder}/../{target}/{name}", "web/en/a.json", "web/fr-CA/a.json"),
        ("**/values/*.xml", "{folder}-{target}/{name}", "a/values/s.xml", "a/values-fr-rCA/s.xml"),
        ("*.pot", "{target}/LC_MESSAGES/{name}", "app.pot", "fr_CA/LC_MESSAGES/app.po"),
        ("app/[id]/en.json", "{folder}/{target}.json", "app/[id]/en.json", "app/[id]/fr-CA.json"),
        ("docs\\*.md", "out\\{target}\\{path}", "docs/b.md", "out/fr-CA/b.md"),
    ],
)
def test_an_output_is_named_after_its_source(source, output, there, made):
    assert outputs(project_of(entry(source, output), there).plan(no_record())) == {there: made}


@pytest.mark.parametrize(
    ("output", "translations"),
    [
        ("docs/{target}/{path}", ["docs/de/a.md", "docs/de/gone.md", "docs/fr-CA/a.md"]),
        ("{folder}/{stem}.{target}.md", ["docs/a.de.md", "docs/gone.de.md"]),
    ],
)
def test_a_wildcard_takes_no_translation_for_a_source(output, translations):
    project = project_of(entry("docs/**/*.md", output), "docs/a.md", *translations)
    assert list(outputs(project.plan(no_record()))) == ["docs/a.md"]


def test_a_wildcard_passes_over_what_is_no_document():
    names = ("a.md", "logo.png", ".hidden/b.md", "~$c.docx")
    plan = project_of(entry("**", "out/{target}/{path}"), *names).plan(no_record())
    assert (list(outputs(plan)), plan.left_out) == (["a.md"], [Path("logo.png")])


def test_a_pattern_that_finds_nothing_is_named():
    assert project_of(entry("doc/*.md", "{target}/{path}")).plan(no_record()).unmatched == [
        "doc/*.md"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must be a YAML mapping"),
        (HEAD, "files is missing"),
        (HEAD + "files: en.json", "files must be a list"),
        (HEAD + "files: [en.json]", "entry 1 of files: it must have a source and an output"),
        (HEAD.replace("1", "2") + "novelty: 1\n" + FILES, "version 2.*upgrade"),
        (HEAD.replace("1", "one") + FILES, "version must be 1"),
        (HEAD.replace("targets", "target") + FILES, "did you mean targets"),
        (HEAD.replace("source: en\n", "") + FILES, "source is missing"),
        (HEAD.replace(": en", ": auto") + FILES, "source takes language tags"),
        (HEAD.replace("de,", "German,") + FILES, "targets takes language tags.*German"),
        (HEAD.replace("de,", "en,") + FILES, "holds the source language"),
        (HEAD.replace("de, fr-CA", "") + FILES, "targets is empty"),
        (HEAD + "max_tokens: many\n" + FILES, "yaml: max_tokens must be a whole number"),
        (HEAD + "glossary: {yes: ja}\n" + FILES, "term must be text"),
        (HEAD + "spellings: {de: ../x}\n" + FILES, "a spelling must be a name"),
        (HEAD + FILES + "    url: x\n", "entry 1 of files: there is no key 'url'"),
        (HEAD + FILES + "    source: b.json\n", "line 7 repeats the key 'source'"),
        (HEAD + FILES.replace("l/", ""), "needs quotes"),
        (HEAD + FILES.replace("en.json", "*.json"), "needs quotes"),
        (f"<<<<<<< HEAD\n{HEAD}=======\n>>>>>>> main\n{FILES}", "merge conflict"),
        (entry("en.json", "de.json"), "needs {target}"),
        (entry("en.json", "{locale}.json"), "'{locale}', which is none of"),
        (entry("en.json", "../{target}.json"), "within this file's folder"),
        (entry("en.json", "{folder}/../{target}.json"), "within this file's folder"),
        (entry("/etc/*.json", "{target}.json"), "within this file's folder"),
        (entry("*.json", "l/{target}.json"), "would both become l/de.json"),
        (HEAD + FILES + "  - {source: b.json, output: en.json, targets: de}", "is a source"),
    ],
)
def test_a_wrong_project_gets_its_cause(text, cause):
    with pytest.raises(InvalidField, match=cause) as raised:
        project_of(text, "en.json", "b.json").plan(no_record())
    assert "dragoman.yaml" in str(raised.value)


def test_the_project_is_found_from_a_folder_within_its_repository(monkeypatch):
    project_of(HEAD + FILES, "en.json", "a/b/c.txt", "other/.git/HEAD")
    monkeypatch.chdir("a/b")
    assert outputs(read_project(find_project()).plan(no_record())) == {
        "../../en.json": "../../l/fr-CA.json"
    }
    monkeypatch.chdir("../../other")
    assert find_project() is None
