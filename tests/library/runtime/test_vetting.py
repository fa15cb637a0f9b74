"""A real model, damaged in the ways that published conversions have been."""

import json
import math
import random
import re
import shutil
from unittest import mock

import pytest
import torch
from safetensors.torch import load_file, save_file

from dragoman import LoadError, ModelUnavailable, Translator
from dragoman.catalog.catalog_file import build_catalog
from dragoman.kernels.cpu.screening import fit_screen
from dragoman.runtime import model_loader
from dragoman.runtime.vetting.verdict import judge, samples_in
from support.hub import write_catalog
from support.kernels import VARIANTS
from support.running import CAPTIONS, wait_until
from support.sentences import GERMAN, NEWS


def damaged(folder, part, change):
    shutil.copytree(CAPTIONS, folder)
    torch.manual_seed(0)
    tensors = load_file(folder / "model.safetensors")
    changed = {name: change(t.float()) for name, t in tensors.items() if re.search(part, name)}
    assert changed
    save_file(
        {k: v.contiguous() for k, v in (tensors | changed).items()}, folder / "model.safetensors"
    )
    return folder


def with_shuffled_vocabulary(folder):
    shutil.copytree(CAPTIONS, folder)
    pieces = json.loads((folder / "vocab.json").read_text())
    words = [piece for piece in pieces if not piece.startswith("<")]
    shuffled = random.Random(0).sample([pieces[word] for word in words], len(words))
    (folder / "vocab.json").write_text(json.dumps(pieces | dict(zip(words, shuffled, strict=True))))
    return folder


DAMAGE = {
    "random embedding": lambda f: damaged(f, "shared", lambda t: torch.randn_like(t) * t.std()),
    "zeroed embedding": lambda f: damaged(f, "shared", torch.zeros_like),
    "not a number": lambda f: damaged(f, r"decoder.layers.0.fc1.weight", lambda t: t * math.nan),
    "deaf to its source": lambda f: damaged(f, r"encoder_attn.v_proj.weight", torch.zeros_like),
    "transposed attention": lambda f: damaged(f, r"_proj.weight", lambda t: t.T),
    "shuffled vocabulary": with_shuffled_vocabulary,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_garbage_is_passed_over_and_a_named_model_is_refused(tmp_path, damage):
    folder = DAMAGE[damage](tmp_path / "model")
    catalog = write_catalog(tmp_path / "c.yaml", (folder, "de:en"), (CAPTIONS, "de:en"))
    translator = Translator.from_catalog(catalog)
    assert translator.translate(GERMAN[0])[0].model == CAPTIONS
    sound, broken = translator.models()
    assert (sound.problem, broken.state, "garbage" in broken.problem) == (None, "failed", True)
    with pytest.raises(LoadError, match=r"garbage.*vet_models"):
        Translator.load(folder)
    assert Translator.from_catalog(catalog, vet_models=False, preload=["de:en"]).info.name == str(
        folder
    )


def test_a_model_is_vetted_once(tmp_path, monkeypatch):
    folder = shutil.copytree(CAPTIONS, tmp_path / "model")
    monkeypatch.setattr(model_loader, "vet", vet := mock.Mock(wraps=model_loader.vet))
    monkeypatch.setattr(model_loader, "vet_pair", pair := mock.Mock(wraps=model_loader.vet_pair))
    for _ in range(2):
        assert "dog" in Translator.load(folder).translate(GERMAN[0])[0].text
    assert (vet.call_count, pair.call_count) == (1, 1)


@pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")
def test_a_model_that_int8_cannot_hold_runs_in_float32(tmp_path):
    def huge_and_cancelling(weight):
        """The same sums in float32, from two inputs that drown the others in 8 bits."""
        if weight.shape[0] > weight.shape[1]:  # fc1: two units that are always equal, and huge
            return torch.cat([weight[:1].expand(2, -1) * 2e3, weight[2:]])
        return torch.cat(
            [torch.ones(len(weight), 1), -torch.ones(len(weight), 1), weight[:, 2:]], 1
        )

    folder = damaged(tmp_path / "model", r"layers.0.fc[12].weight", huge_and_cancelling)
    translator = Translator.load(folder, device="cpu")
    assert (translator.info.precision, "int8 is" in translator.info.problem) == ("float32", True)
    assert "dog" in translator.translate(GERMAN[0])[0].text
    assert Translator.load(folder, precision="int8", device="cpu").info.precision == "int8"


@pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")
def test_screening_that_misses_tokens_is_turned_off(tmp_path, monkeypatch):
    def upside_down(*arguments):
        screen = fit_screen(*arguments)
        return screen._replace(signs=~screen.signs)

    monkeypatch.setattr("dragoman.kernels.cpu.c_kernels.fit_screen", upside_down)
    monkeypatch.setattr("dragoman.runtime.calibration._LEAST_SAVING", -math.inf)
    translator = Translator.load(shutil.copytree(CAPTIONS, tmp_path / "model"), device="cpu")
    assert (translator.info.precision, "screening" in translator.info.problem) == ("int8", True)
    assert "dog" in translator.translate(GERMAN[0])[0].text


def test_trying_known_garbage_again_evicts_nothing(tmp_path):
    folder = with_shuffled_vocabulary(tmp_path / "model")
    catalog = write_catalog(tmp_path / "c.yaml", (folder, "de:en"), (CAPTIONS, "de:en"))
    translator = Translator.from_catalog(catalog, model_megabytes=1, preload=["de:en"])
    broken, sound = translator.pool.models.values()
    broken.failure.at -= 61
    translator.translate(GERMAN[0])
    wait_until(lambda: broken.counts.failures == 2)
    assert (sound.counts.loads, sound.counts.evictions) == (1, 0)


@pytest.mark.parametrize("pair", ["ta:en", "wo:en", "de:wo", "wo:fj"])
def test_a_shuffled_vocabulary_is_refused_with_or_without_samples(tmp_path, pair):
    with pytest.raises(LoadError, match="failed its checks"):
        Translator.load(with_shuffled_vocabulary(tmp_path / "model"), pairs=[pair])


def test_a_sound_model_passes_without_samples():
    assert Translator.load(CAPTIONS, pairs=["wo:en"]).info.problem is None


def test_a_pair_in_the_wrong_language_is_refused_and_the_others_serve(t5_folder, tmp_path):
    folder = shutil.copytree(t5_folder, tmp_path / "model", symlinks=True)
    config = json.loads((folder / "config.json").read_text())
    tasks = config["task_specific_params"]
    tasks["translation_en_to_ro"] = tasks["translation_en_to_fr"]
    (folder / "config.json").unlink()
    (folder / "config.json").write_text(json.dumps(config))
    with Translator.load(folder) as translator:
        with pytest.raises(ModelUnavailable, match="it writes fr for en:ro"):
            translator.translate(NEWS[0], target="ro")
        assert translator.translate("The house is small.", target="de")[0].text.startswith("Das")
        assert "it writes fr for en:ro" in translator.models()[0].problem
        [entry] = translator.pool.router.catalog.named
        assert translator.pool.loader.check(entry).problems[0].startswith("it writes fr")
    entries = (folder, "en:de", "en:ro"), (t5_folder, "en:ro"), (CAPTIONS, "de:en")
    with Translator.from_catalog(write_catalog(tmp_path / "c.yaml", *entries)) as translator:
        [through_english] = translator.translate(GERMAN[0], source="de", target="ro")
        assert through_english.model == str(t5_folder)


LANGUAGES = sorted(
    {tag for entry in build_catalog("builtin").entries for pair in entry.pairs for tag in pair}
)
# Three short sentences do not tell these apart.
ALIKE = [
    {"bs", "hr", "sr-Latn"},
    {"pt", "pt-BR"},
    {"id", "ms"},
    {"ceb", "war"},
    {"nso", "st", "tn"},
]


def test_every_language_of_the_catalogue_has_samples_that_pass():
    for language in LANGUAGES:
        assert judge(("en", language), samples_in(language), ended=True).problem is None


def test_a_wrong_target_token_is_caught():
    chance, missed = random.Random(0), []
    relatives = "es:pt es:it ru:uk cs:sk cs:pl de:nl sv:da hi:mr zh-Hans:zh-Hant sr-Cyrl:sr-Latn"
    pairs = [pair.split(":")[::way] for pair in relatives.split() for way in (1, -1)]
    for wanted, written in pairs + [chance.sample(LANGUAGES, 2) for _ in range(60)]:
        is_alike = any({wanted, written} <= group for group in ALIKE)
        if not is_alike and not judge(("en", wanted), samples_in(written), ended=True).problem:
            missed.append((wanted, written))
    assert missed == []


@pytest.mark.parametrize(
    ("target", "outputs"),
    [
        ("pt", "Um cachorro corre pela praia.|Dois meninos brincam no quintal.|"
         "A senhora lê um livro."),
        ("es", "Hay un perro corriendo por la playa.|Dos chicos están jugando en el patio.|"
         "La mujer lee un libro."),
        ("nb", "En hund løper på stranda.|To unger leker i hagen.|Dama leser ei bok."),
        ("ms", "Anjing berlari di pantai.|Dua anak bermain di taman.|Wanita itu membaca buku."),
        ("gl", "Un can está correndo na praia.|Dúas crianzas xogan no xardín.|"
         "A muller le un libro."),
        ("zh-Hans", "狗在沙滩上跑|两名儿童在花园玩耍。|这名妇女在看书。"),
        ("zh-Hant", "狗在沙灘上跑|兩名兒童在花園玩耍。|這名婦女在看書。"),
        ("ja", "犬がビーチを走っている。|2人の子どもが庭で遊んでいる。|女は本を読んでいる。"),
        ("fy", "In hûn rint op it strân.|Twa bern boartsje yn 'e tún.|De frou lêst in boek."),
        ("sc", "Unu cane curret in s'ispiàgia.|Duos pitzinnos giogant in su giardinu.|"
         "Sa fèmina leghet unu libru."),
    ],
)  # fmt: skip
def test_other_good_translations_pass(target, outputs):
    """They are model-written."""
    assert judge(("en", target), outputs.split("|"), ended=True).problem is None
