import gzip
import itertools
import json
import random
import subprocess

import pytest
import torch
import torch.nn.functional as F
import transformers
import yaml

from dragoman import Beam, DragomanError, LoadError, Translator
from dragoman.evaluation.uncached_search import search_all
from dragoman.loaders.families import open_checkpoint
from dragoman.options import Options
from dragoman.training.baselines import build_network
from dragoman.training.loss import backward, teacher_forced
from dragoman.training.recipe import Recipe, read_recipe
from dragoman.training.run_folder import open_network
from dragoman.training.trainer import train
from dragoman_serve.cli.main import main
from support.running import CAPTIONS, DRAGOMAN, ROOT
from support.sentences import GERMAN
from support.stepping import full_pass

CPU = torch.device("cpu")
WORDS = {"rot": "red", "Hund": "dog", "läuft": "runs", "hier": "here", "und": "and", "Tag": "day"}
SMALL = {"source": "de", "target": "en", "width": 32, "heads": 2, "feed_forward": 48}
SMALL |= {"encoder_layers": 1, "decoder_layers": 1, "lstm_size": 24, "vocabulary": 120}
SMALL |= {"epochs": 8, "batch_sentences": 20, "warm_up_steps": 20, "learning_rate": 0.01}
SMALL |= {"average_epochs": 2}
ROUND = {"width": 64, "feed_forward": 64}
ARCHITECTURES = ["transformer", "first-state", "lstm"]
BATCH = [([5, 6, 7, 8, 0], [9, 0]), ([3, 0], [4, 4, 5, 6, 0]), ([2, 9, 0], [7, 8, 0])]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Six sentences, so that a small model learns it in seconds."""
    folder, stream = tmp_path_factory.mktemp("data"), random.Random(0)
    for split, count in (("train", 600), ("val", 30)):
        lines = [([*WORDS] * 2)[stream.randrange(6) :][:5] for _ in range(count)]
        (folder / f"{split}.de").write_text("".join(f"{' '.join(line)}\n" for line in lines))
        english = "".join(f"{' '.join(map(WORDS.get, line))}\r\n" for line in lines)
        (folder / f"{split}.en.gz").write_bytes(gzip.compress(english.encode()))
    (folder / "recipe.yaml").write_text(yaml.safe_dump(SMALL))
    return folder


@pytest.fixture(autouse=True)
def unvetted(monkeypatch):
    """These tests' models know only their own few words."""
    monkeypatch.setenv("DRAGOMAN_VET_MODELS", "false")


def evaluate(capsys, data, model, *flags):
    files = ["--source-file", data / "val.de", "--reference-file", data / "val.en.gz"]
    assert main(list(map(str, ["evaluate", "--model", model, *files, "--json", *flags]))) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("architecture", [*ARCHITECTURES, "firefox"])
def test_the_gradient_equals_autograds(architecture):
    network = build_network(Recipe(**SMALL | ROUND, architecture=architecture), 11, CPU)
    states, targets = teacher_forced(network, BATCH)
    loss = F.cross_entropy(network.logits(states), targets, label_smoothing=0.2)
    expected = torch.autograd.grad(loss, list(network.parameters.values()))
    backward(network, *teacher_forced(network, BATCH), 0.2)
    for parameter, gradient in zip(network.parameters.values(), expected, strict=True):
        torch.testing.assert_close(parameter.grad, gradient)


@pytest.mark.parametrize("architecture", [*ARCHITECTURES, "firefox"])
def test_a_state_sees_neither_padding_nor_later_tokens(architecture):
    network = build_network(Recipe(**SMALL | ROUND, architecture=architecture), 11, CPU)
    one_by_one = [
        teacher_forced(network, [(source, target[:end])])[0][-1]
        for source, target in BATCH
        for end in range(1, len(target) + 1)
    ]
    torch.testing.assert_close(teacher_forced(network, BATCH)[0], torch.stack(one_by_one))


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_model_which_has_learnt(data, tmp_path, capsys):
    def command(name):
        flags = ["--data", data, "--output", tmp_path / name, "--threads", "1", "--device", "cpu"]
        return [*DRAGOMAN, "train", data / "recipe.yaml", *flags]

    with subprocess.Popen(command("killed"), stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("epoch 3"))
        process.kill()
    with pytest.raises(DragomanError, match="differs in seed"):
        train(Recipe(**SMALL, seed=2), data, tmp_path / "killed", CPU)
    assert "Resuming" in subprocess.run(command("killed"), capture_output=True, text=True).stderr
    subprocess.run(command("whole"), check=True)
    weights = [(tmp_path / name / "model.safetensors").read_bytes() for name in ("killed", "whole")]
    assert weights[0] == weights[1]
    with pytest.raises(DragomanError, match="holds a finished model"):
        train(Recipe(**SMALL), data, tmp_path / "whole", CPU)

    sweep = ["--beam-sizes", 1, 3, "--length-penalties", 0, 1, "--plot", tmp_path / "plot.svg"]
    report = evaluate(capsys, data, tmp_path / "whole", *sweep)
    assert report["bleu"] > 80
    assert "tok:13a" in report["bleu_signature"]
    grid = [(row["beam_size"], row["length_penalty"]) for row in report["sweep"]]
    assert grid == list(itertools.product([1, 3], [0, 1]))
    assert "<svg" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize("architecture", ARCHITECTURES[1:])
def test_a_baseline_is_evaluated_but_not_served(data, tmp_path, capsys, architecture):
    train(Recipe(**SMALL, architecture=architecture), data, tmp_path, CPU)
    assert evaluate(capsys, data, tmp_path)["chrf"] > 50
    with pytest.raises(LoadError, match="not supported"):
        open_checkpoint(tmp_path)


@pytest.mark.parametrize(
    ("german", "english", "message"),
    [
        (b"a\nb\n", b"a\n", "has 2 lines and .* has 1"),
        (b"a\n\n", b" \nb\n", "no line with text on both sides"),
        (b"", b"", "is empty"),
        ("Größe über Füße\n".encode() + b"\xe4\n", b"a\nb\n", "line 2, is not (?i:UTF-8)"),
        (gzip.compress(b"a\n" * 99)[:-9], b"a\n", "cannot be read"),
    ],
)
def test_bad_data_is_refused_before_any_work(tmp_path, german, english, message):
    (tmp_path / "train.de").write_bytes(german)
    (tmp_path / "train.en").write_bytes(english)
    with pytest.raises(DragomanError, match=message):
        train(Recipe(**SMALL), tmp_path, tmp_path / "model", CPU)
    assert not (tmp_path / "model").exists()


def test_recipes(tmp_path):
    assert {read_recipe(p).epochs for p in ROOT.glob("models/recipes/study/*.yaml")} == {10}
    recorded = json.loads((ROOT / CAPTIONS / "training.json").read_text())["recipe"]
    assert read_recipe(ROOT / "models/recipes/multi30k-de-en.yaml") == Recipe(**recorded)
    for line, message in (("epoch: 1", "'epoch' is not one of"), ("heads: 3", "multiple of")):
        (tmp_path / "recipe").write_text(f"source: de\ntarget: en\nlearning_rate: 1e-3\n{line}")
        with pytest.raises(DragomanError, match=message):
            read_recipe(tmp_path / "recipe")


def test_the_trainer_the_engine_and_transformers_agree_on_the_checkpoint():
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(CAPTIONS).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(CAPTIONS)
    translator = Translator.load(CAPTIONS, precision="float32", device="cpu")
    _, network = open_network(ROOT / CAPTIONS)
    sources = tokenizer(GERMAN)["input_ids"]
    for width in (1, 5):
        generated = oracle.generate(
            **tokenizer(GERMAN, padding=True, return_tensors="pt"), num_beams=width
        )
        expected = tokenizer.batch_decode(generated, skip_special_tokens=True)
        served = translator.translate(GERMAN, strategy=Beam(width), format="raw")
        assert [result.text for result in served] == expected
        uncached = search_all(network, [s[:-1] for s in sources], Options(strategy=Beam(width)))
        assert [best.score for best in uncached] == pytest.approx(
            [r.score for r in served], abs=1e-4
        )
    target = uncached[1].tokens()
    trained = network.logits(teacher_forced(network, [(sources[1], target)])[0]).log_softmax(1)
    ours = full_pass(translator.model.engine.model, sources[1], [network.pad_token, *target[:-1]])
    torch.testing.assert_close(ours[:, :-1], trained, atol=1e-3, rtol=0)


def test_a_firefox_run_writes_mozillas_files_and_they_serve(data, tmp_path, capsys):
    settings = SMALL | ROUND | {"architecture": "firefox", "vocabulary": 403}
    train(Recipe(**settings), data, tmp_path / "run", CPU)
    names = {"model.deen.intgemm.alphas.bin", "vocab.deen.spm", "training.json"}
    assert {path.name for path in (tmp_path / "run").iterdir()} == names
    assert open_checkpoint(tmp_path / "run").config.vocabulary % 8 == 0
    assert evaluate(capsys, data, tmp_path / "run")["bleu"] > 90
    with pytest.raises(DragomanError, match="multiples of 64; got 32"):
        Recipe(**settings | {"width": 32})
