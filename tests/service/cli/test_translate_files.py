"""`dragoman translate` on files and folders."""

import json
import subprocess
import sys
from pathlib import Path

import docx
import pytest

from dragoman.runtime.running_request import RunningRequest
from dragoman_serve.cli.main import main
from dragoman_serve.client import Client
from support.sentences import NEWS

CUE = "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, translator):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("dragoman_serve.cli.translators.load_translator", lambda *_: translator)
    Path("in").mkdir()
    Path("in/a.srt").write_text(CUE)
    Path("in/b.json").write_text(json.dumps({"said": "She said 你好 to me."}))
    (document := docx.Document()).add_paragraph(NEWS[0])
    document.save("in/c.docx")

    def command(line):
        return main(["translate", *line.split()]), *capsys.readouterr()

    return command


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file()
    }


def test_a_bad_file_gets_its_line_and_the_others_are_translated(run):
    Path("in/bad\x1b.pptx").write_text("Dear Sir")
    status, _, errors = run("in --target de,fr --output out --report report.json")
    assert (status, "2 of 8 files" in errors, "\x1b" in errors) == (1, True, False)
    assert "in/b.json (de): key said: unknown_source_characters" in errors
    names = (".dragoman-record", "a.srt", "b.json", "c.docx")
    assert set(files_in("out")) == {f"{tag}/{name}" for tag in ("de", "fr") for name in names}
    assert Path("out/fr/a.srt").read_text() == CUE.replace("Good morning.", "Bonjour.")
    report = json.loads(Path("report.json").read_text())["files"]
    assert [("error" in each, each.get("units")) for each in report[3:5]] == [(0, 1), (1, None)]


def test_a_text_format_goes_to_standard_output_and_format_text_forces_lines(run):
    assert run("in/a.srt --target de")[:2] == (0, CUE.replace("Good morning.", "Guten Morgen."))
    Path("lines.json").write_text("Good morning.\n")
    assert run("lines.json --target de")[0] == 1
    assert run("lines.json --target de --format text")[:2] == (0, "Guten Morgen.\n")
    Path("lines.xml").write_text("Good morning.\n")
    assert run("lines.xml --target de")[:2] == (1, "")
    assert run("lines.xml --target de --format text")[:2] == (0, "Guten Morgen.\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("in/c.docx --target de", "--output"),
        ("in --target de", "--output"),
        ("in --target de,ja -o out", "ja"),
        ("in/c.docx --target de -o out.docx --json", "--report"),
        ("in/b.json --target de -o new.json --json", "--report"),
        ("in/a.srt --target de -o new.srt --explain", "--report"),
        ("in/none.docx --target de -o out.docx", "No such file"),
        ("in --target de -o out --report in/b.json", "would replace"),
        ("in --target de -o out --report out/b.json", "would replace"),
        ("in --target de -o out --report in", "Is a directory"),
        ("--target de,fr", "standard input"),
    ],
)
def test_a_wrong_command_gets_one_line_and_writes_nothing(run, line, cause):
    status, _, errors = run(line)
    assert (status, errors.count("\n"), cause in errors) == (1, 1, True)
    assert list(Path().iterdir()) == [Path("in")]


@pytest.mark.parametrize(
    "line",
    [
        "a.txt -o a.txt",
        "a.txt -o link.txt",
        "a.txt -o a.txt --report report.json",
        "a.txt --tree-svg a.txt",
        "in/a.srt --glossary a.txt -o a.txt",
        "in/a.srt --glossary a.txt --report a.txt",
    ],
)
def test_no_output_replaces_an_input(run, line):
    Path("a.txt").write_text("morning,Morgen\n")
    Path("link.txt").symlink_to("a.txt")
    status, _, errors = run(f"{line} --target de")
    assert (status, "would replace" in errors) == (1, True)
    assert Path("a.txt").read_text() == "morning,Morgen\n"


def test_several_glossaries_merge_and_the_last_entry_wins(run):
    Path("a.txt").write_text("The cart is in the shop near the bridge.")
    Path("one.csv").write_bytes("cart,Korb\nshop,Geschäft\n".encode("cp1252"))
    flags = '--glossary one.csv --glossary {"cart":"Karren","bridge":"Steg"} --glossary-mode exact'
    status, output, errors = run(f"a.txt --target de {flags}")
    assert (status, errors.count("one.csv: encoding_guessed")) == (0, 1)
    assert all(word in output for word in ("Karren", "Geschäft", "Steg"))


def test_an_output_that_ends_in_a_slash_is_a_folder(run):
    assert run("in/a.srt --target de -o new/")[0] == 0
    assert sorted(files_in("new")) == [".dragoman-record", "a.srt"]


@pytest.mark.parametrize("flag", ["--json", "--explain", "--target-prefix Die"])
def test_a_flag_for_plain_text_does_not_replace_the_translations_in_a_locale_file(run, flag):
    Path("de.json").write_text('{"said": "Meins."}')
    assert run(f"in/b.json --target de -o de.json {flag}")[0] == 1
    assert Path("de.json").read_text() == '{"said": "Meins."}'


def test_an_interrupted_run_does_not_translate_a_file_again(run, monkeypatch):
    assert run("in --target de --output whole")[0] == 0
    wait, batches = RunningRequest.wait_with_progress, []

    def interrupted_once(self, progress):
        results = wait(self, progress)
        if results and results[0].text:
            batches.append([each.text for each in results])
            if len(batches) == 3:  # the last file's
                raise KeyboardInterrupt
        return results

    monkeypatch.setattr(RunningRequest, "wait_with_progress", interrupted_once)
    status, _, errors = run("in --source en --target de --output out")
    assert (status, "again" in errors, Path("out/c.docx").exists()) == (130, True, False)
    assert run("in --source en --target de --output out")[0] == 0
    assert (files_in("out"), batches[3:]) == (files_in("whole"), batches[2:3])


def test_a_service_gives_the_same_files(run, service):
    assert run("in --target de --output here")[0] == 0
    assert run(f"in --target de --output there --url {service.url}")[0] == 0
    with Client(service.url) as client:
        report = client.translate_file("in/b.json", "client/b.json", target="de")
    assert files_in("here") == files_in("there")
    assert files_in("client")["b.json"] == files_in("here")["b.json"]
    assert [warning.place for warning in report.warnings] == ["key said"]


def test_check_lists_what_is_stale_without_torch_and_writes_nothing(run):
    Path("in/d.md").write_text("# Good morning\n")
    line = "in --source en --target de --output out"
    assert run(line)[0] == run(f"{line} --check")[0] == 0
    Path("in/b.json").write_text(json.dumps({"said": "No.", "new": "Yes."}))
    before = files_in("out")
    program = (
        "import sys; sys.modules['torch'] = sys.modules['httpx'].Client = None;"
        "from dragoman_serve.cli.main import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", f"import httpx; {program}", "translate", "--check"]
    done = subprocess.run([*command, *line.split()], capture_output=True, text=True)
    assert (done.returncode, files_in("out")) == (1, before)
    assert done.stdout.splitlines() == [
        "out/b.json: key said: its source has changed",
        "out/b.json: key new: it has no translation",
    ]


def test_a_single_markdown_file_keeps_its_corrections(run):
    Path("a.md").write_text("Good morning.\n\nThe house is small.\n")
    assert run("a.md --target de --output de/a.md")[0] == 0
    Path("de/a.md").write_text(Path("de/a.md").read_text().replace("Guten Morgen", "Moin"))
    Path("a.md").write_text("Good morning.\n\nThe house is big.\n")
    assert run("a.md --target de --output de/a.md")[0] == 0
    assert Path("de/a.md").read_text() == "Moin.\n\nDas Haus ist groß.\n"


@pytest.mark.parametrize("name", ["c.docx", "d.txt"])
def test_an_output_that_a_person_changed_needs_overwrite(run, name):
    Path("in/d.txt").write_text("Good morning.\n")
    line = f"in/{name} --target de --output {name}"
    assert run(line)[0] == run(line)[0] == run(f"{line} --check")[0] == 0
    assert {path.name for path in Path().iterdir()} == {"in", name}
    Path(name).write_text("mine")
    status, _, errors = run(line)
    assert (status, "--overwrite" in errors, Path(name).read_text()) == (1, True, "mine")
    assert run(f"{line} --overwrite")[0] == 0 and Path(name).read_bytes() != b"mine"
    Path(f"in/{name}").write_text("changed")
    assert run(f"{line} --check")[:2] == (1, f"{name}: the file: its source has changed\n")


@pytest.mark.parametrize(("name", "status"), [("a.srt", 0), ("b.json", 1), ("d.txt", 1)])
def test_fail_on_warning_still_writes_the_output(run, name, status):
    Path("in/d.txt").write_text("She said 你好 to me.\n")
    assert run(f"in/{name} --source en --target de -o {name} --fail-on-warning")[0] == status
    assert Path(name).exists()


def test_a_region_is_spelled_as_android_needs_it(run):
    Path("strings.xml").write_text('<resources><string name="a">Good morning</string></resources>')
    assert run("strings.xml --source en --target fr-CA -o res/values-{target}/strings.xml")[0] == 0
    assert "Dragoman" not in Path("res/values-fr-rCA/strings.xml").read_text()
