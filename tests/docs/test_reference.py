"""The reference pages name all that a user can set, send, import or get back."""

import re

import pytest

import dragoman
import dragoman_serve.client
from docs.pages import ROOT, code_spans
from dragoman.catalog.catalog_file import build_catalog
from dragoman.catalog.listing import list_languages
from dragoman.catalog.router import Router
from dragoman.errors import ErrorCode
from dragoman_serve.settings import Settings
from support.gateway import Model, client_of, in_a_loop

DOCS = ROOT / "docs"


def names_in(page):
    return {word for span in code_spans(DOCS / page) for word in re.findall(r"\w+", span)}


def section(page, heading):
    """Its text, up to the next heading."""
    return (DOCS / page).read_text().split(f"# {heading}\n")[1].split("\n#")[0]


def first_column(text):
    cells = re.findall(r"^\| (.*?) \|", text, re.MULTILINE)
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}


@pytest.mark.parametrize("package", [dragoman, dragoman_serve.client])
def test_each_exported_name_is_in_the_docs(package):
    assert set(package.__all__) - names_in("python.md") == set()


def test_the_settings_are_those_of_the_docs():
    listed = first_column((DOCS / "configuration.md").read_text())
    assert listed == Settings.model_fields.keys() - {"version"}


def test_the_warning_codes_are_those_of_the_docs():
    assert first_column(section("text.md", "Warnings")) == set(dragoman.WarningCode)


def test_the_error_codes_are_those_of_the_docs():
    only_in_the_library = {ErrorCode.LOAD_FAILED}
    assert set(ErrorCode) - names_in("api.md") == only_in_the_library


@in_a_loop
async def test_the_fields_of_a_request_are_those_of_the_docs():
    schema = (await client_of(Model()).get("/openapi.json")).json()
    body = schema["paths"]["/translate"]["post"]["requestBody"]["content"]["application/json"]
    fields = body["schema"]["properties"]
    assert first_column(section("api.md", "POST /translate")) == fields.keys()


def test_each_metric_that_the_service_reports_is_in_the_docs(service):
    service.translate("Good morning.")
    scraped = service.client.get("/metrics").text
    reported = set(re.findall(r"^# TYPE dragoman_(\w+)", scraped, re.MULTILINE))
    assert "requests_total" in reported
    assert reported <= first_column(section("operations.md", "Metrics"))


def test_the_languages_are_those_of_the_catalogue():
    languages = list_languages(Router(build_catalog(["builtin"])))
    sources = {language.code for language in languages if language.targets}
    targets = {target for language in languages for target in language.targets}
    paragraphs = section("languages.md", "Languages").split("\n\n")
    both, only_sources, only_targets = (
        set(found) for each in paragraphs if (found := re.findall(r"`([a-z][\w-]+)`", each))
    )
    assert (both | only_sources, both | only_targets) == (sources, targets)
    besides_english = {tag.partition("-")[0] for tag in both} - {"en"}
    assert f"[{len(besides_english)} languages]" in (ROOT / "README.md").read_text()
