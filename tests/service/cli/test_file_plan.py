"""Where each file's translation goes."""

from pathlib import Path

import pytest

from dragoman.errors import InvalidField
from dragoman_serve.cli.translate_files import plan_files


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = "a.docx b.txt in/x.md in/sub/y.pot in/logo.png in/.git/z.txt in/~$x.docx in/out/de/x.md"
    for name in [*names.split(), "in/pom.xml", "two/x.po", "two/x.pot", "app.po"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("<project/>")


def plan(inputs, targets, output):
    return plan_files(list(map(Path, inputs.split())), targets.split(), Path(output))


@pytest.mark.parametrize(
    ("inputs", "targets", "output", "expected"),
    [
        ("a.docx", "de", "b.docx", "b.docx"),
        ("a.docx", "de fr", "b.docx", "b.de.docx b.fr.docx"),
        ("a.docx", "de fr", "new", "new/de/a.docx new/fr/a.docx"),
        ("a.docx", "de", "two", "two/a.docx"),
        ("a.docx", "de pt-BR", "v-{target}/c.docx", "v-de/c.docx v-pt-BR/c.docx"),
        ("a.docx b.txt", "de", "new", "new/a.docx new/b.txt"),
        (
            "in",
            "de fr",
            "in/out",
            "in/out/de/sub/y.po in/out/fr/sub/y.po in/out/de/x.md in/out/fr/x.md",
        ),
        ("b.txt in/sub", "de", "new", "new/b.txt new/sub/y.po"),
        ("app.po", "de", ".", "app.po"),
    ],
)
def test_outputs(inputs, targets, output, expected):
    assert [str(task.output) for task in plan(inputs, targets, output).tasks] == expected.split()


def test_files_of_no_known_format_are_named():
    assert list(map(str, plan("in", "de", "new").left_out)) == ["in/logo.png", "in/pom.xml"]


@pytest.mark.parametrize(
    ("inputs", "output", "cause"),
    [("in", "in", "is an input"), ("two", "new", "would both"), ("in", "b.txt", "be a folder")],
)
def test_nothing_is_overwritten(inputs, output, cause):
    with pytest.raises(InvalidField, match=cause):
        plan(inputs, "de", output)


def test_links_that_are_not_followed_and_damaged_xml_are_named():
    Path("in/sub/folder").symlink_to("../../two")
    Path("in/sub/gone.docx").symlink_to("nowhere")
    Path("in/sub/half.xml").write_bytes("<resources>".encode("utf-16")[:-1])
    left_out = plan("in/sub", "de", "new").left_out
    assert [path.name for path in left_out] == ["folder", "gone.docx", "half.xml"]
