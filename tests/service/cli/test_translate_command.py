import io
import itertools
import json
import os
import pty
import signal
import subprocess
import termios
import textwrap
import unicodedata
from xml.etree import ElementTree

import pytest

from dragoman.documents.plain import InputText, read_lines
from dragoman_serve.cli.main import main
from dragoman_serve.cli.translate_lines import batches
from support.running import CAPTIONS, DRAGOMAN
from support.sentences import GERMAN

CLEAN = f"{GERMAN[0]} {GERMAN[3]}\n\n  {GERMAN[5]}\n"
COMMAND = [*DRAGOMAN, "translate", "--model", CAPTIONS]


@pytest.fixture
def translate(tmp_path, capsys):
    def run(content, *flags, name="input.txt"):
        (tmp_path / name).write_bytes(content)
        status = main(["translate", str(tmp_path / name), "--model", CAPTIONS, *map(str, flags)])
        return status, *capsys.readouterr()

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


def test_files_as_people_save_them_give_one_result(translate):
    status, expected, _ = translate(CLEAN.encode())
    assert (status, expected.count("\n"), "dog" in expected) == (0, 3, True)
    for content, *flags in [
        [CLEAN.encode("utf-8-sig")],
        [CLEAN.encode("utf-16")],
        [CLEAN.replace("\n", "\r\n").encode()],
        [unicodedata.normalize("NFD", CLEAN).encode()],
        [CLEAN.encode("cp1252"), "--encoding", "cp1252"],
    ]:
        assert translate(content, *flags) == (0, expected, "")
    for encoding in ("cp1252", "utf-16-le"):
        status, output, error = translate(CLEAN.encode(encoding))
        assert (status, output, f"was read as {encoding}" in error) == (0, expected, True)


def test_a_wrapped_paragraph_is_translated_whole_and_wrapped_again(translate):
    paragraph = f"{GERMAN[0]} {GERMAN[3]} {GERMAN[5]}"
    _, whole, _ = translate(paragraph.encode())
    _, wrapped, _ = translate(textwrap.fill(paragraph, 44).encode())
    assert wrapped.replace("\n", " ") == whole
    assert 30 < max(map(len, wrapped.split("\n"))) <= 44


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CLEAN.encode("cp1252"), ["--encoding", "utf-8"], "line 1 has the byte 0xE4"),
        (b"\xe4" + CLEAN.encode(), [], "line 1 has the byte 0xE4"),
        (b"Hund", ["--target", "ja"], "de to en"),
        (b"Hund", ["--top-k", "3"], "top_k belongs to"),
        (b"Hund " * 600, ["--format", "raw"], "takes 512 tokens"),
    ],
)
def test_a_failure_is_one_line_and_leaves_the_output_alone(
    translate, tmp_path, content, flags, message
):
    (output := tmp_path / "output.txt").write_text("precious")
    status, _, error = translate(content, "--output", output, "--overwrite", *flags)
    assert (status, error.count("\n"), message in error) == (1, 1, True)
    assert output.read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input.txt", "output.txt"]


@pytest.mark.parametrize(
    ("name", "kept"),
    [("page.html", "<script>Ein Hund</script>\n<p>"), ("page.md", "```\nEin Hund\n```\n\n# ")],
)
def test_the_suffix_sets_the_format(translate, name, kept):
    _, output, _ = translate(f"{kept}{GERMAN[0]}\n".encode(), name=name)
    assert output.startswith(kept)
    assert "dog" in output


def test_json_is_the_http_reply(translate):
    flags = ["--json", "--strategy", "sampling", "--seed", 5, "--n-best", 2]
    reply = json.loads(translate(CLEAN.encode(), *flags)[1])
    assert reply["seed"] == 5
    assert [len(each["alternatives"]) for each in reply["translations"]] == [1, 0, 1]


def test_a_pipe_gets_each_answer_before_it_sends_more():
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line, word in ((GERMAN[0], b"dog"), (GERMAN[5], b"girl")):
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            assert word in process.stdout.readline()
    assert process.returncode == 0


def test_a_terminal_gets_a_progress_bar(tmp_path):
    (tmp_path / "in.txt").write_text(CLEAN)
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run([*COMMAND, "in.txt", "-o", "out"], stderr=theirs, cwd=tmp_path, check=True)
    os.close(theirs)
    assert b"%|" in os.read(ours, 1000)
    os.close(ours)


def test_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    endless = batches(InputText(number, "Ein Hund.", "\n") for number in numbers)
    taken = sum(len(next(endless)) for _ in range(5))
    assert next(numbers) - taken <= 1001


def test_an_endless_line_comes_in_parts_that_end_with_sentences():
    line = "Ein Hund läuft. " * 20_000
    parts = list(read_lines(io.BufferedReader(io.BytesIO(line.encode())), "input", None))
    assert "".join(part.text + part.ending for part in parts) == line
    assert all(len(part.text) < 100_000 and part.text.endswith(". ") for part in parts)


def test_explain_prints_the_tree_and_draws_it(translate, tmp_path):
    files = ["--tree-svg", tmp_path / "tree.svg", "--alignment-svg", tmp_path / "map.svg"]
    *tree, _, text = translate(GERMAN[0].encode(), "--explain", *files)[1].splitlines()
    winners = [line.split()[1] for line in tree if line.startswith("●")]
    assert " ".join(winners).replace(" ·", "") == f"{text.removesuffix('.')} . </s>"
    assert any(line.endswith("pruned") for line in tree)
    for name in ("tree.svg", "map.svg"):
        assert {"dog", "</s>"} <= set(ElementTree.parse(tmp_path / name).getroot().itertext())


def test_score_prefers_the_right_translation(tmp_path, capsys):
    (tmp_path / "de").write_text(f"{GERMAN[0]}\n" * 2)
    (tmp_path / "en").write_text("A dog runs across a green field.\nA cat sleeps.\n")
    files = ["--source-file", str(tmp_path / "de"), "--translation-file", str(tmp_path / "en")]
    assert main(["score", "--model", CAPTIONS, *files]) == 0
    _, right, wrong = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert float(right[0]) > float(wrong[0]) + 1
    assert main(["score", "--text", "Hund", *files]) == 1
