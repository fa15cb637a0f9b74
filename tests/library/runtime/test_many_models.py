"""Real models from a catalogue: through English, side by side, evicted, and cached on disk."""

import gc
import itertools
import os
import re
import shutil
import weakref

import pytest
from huggingface_hub import constants

from dragoman import Beam, Greedy, Sampling, Translator, UnsupportedPair
from dragoman.errors import EngineStopped, ModelUnavailable
from dragoman.loaders.weights import WeightFiles
from dragoman.options import Options
from dragoman.results import Via
from dragoman.runtime.memory import expected_bytes
from support.hub import write_catalog
from support.running import CAPTIONS
from support.sentences import GERMAN, NEWS

ALL = ["tokens", "alignment", "trace"]


@pytest.fixture(scope="module")
def catalog(t5_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    entries = [
        (CAPTIONS, "de:en"),
        (t5_folder, "en:de", "en:fr"),
        (folder / "gone", "es:en", "pt:en"),
    ]
    return write_catalog(folder / "catalog.yaml", *entries)


@pytest.fixture(scope="module")
def both(catalog):
    with Translator.from_catalog(catalog, device="cpu") as translator:
        yield translator


@pytest.mark.parametrize("format", ["text", "raw"])
@pytest.mark.parametrize("strategy", [Greedy(), Beam(3)])
def test_two_legs_give_what_two_calls_do(both, t5_folder, format, strategy):
    options = {"strategy": strategy, "format": format, "n_best": Options(strategy=strategy).width}
    english = both.translate(GERMAN, source="de", target="en", format=format)
    french = both.translate([each.text for each in english], source="en", target="fr", **options)
    found = both.translate(GERMAN, source="de", target="fr", **options)
    for whole, first, last in zip(found, english, french, strict=True):
        assert (whole.model, whole.via) == (str(t5_folder), Via(language="en", model=CAPTIONS))
        for ours, theirs in zip(
            [whole, *whole.alternatives], [last, *last.alternatives], strict=True
        ):
            assert (ours.text, ours.length) == (theirs.text, first.length + theirs.length)
            assert ours.log_prob == pytest.approx(first.log_prob + theirs.log_prob, abs=1e-3)
            assert ours.score == pytest.approx(ours.log_prob / ours.length)


def test_tags_placeholders_and_terms_survive_two_legs(both):
    text = (
        "<p>Ein <b>Hund</b> läuft über eine Wiese.</p> <p>Ein Mann trägt {thing} &amp; ein"
        " Klavier.</p>"
    )
    [found] = both.translate(
        text, source="de", target="fr", format="html", glossary={"Klavier": "Steinway <D>"}
    )
    assert re.fullmatch(r"<p>(Un <b>|<b>Un )chien</b> .*</p> <p>.*</p>", found.text), found.text
    assert [found.text.count(each) for each in ("{thing}", "Steinway &lt;D&gt;")] == [1, 1]


def test_details_are_the_last_legs_and_ranges_the_inputs(both):
    text = f"🎉 {GERMAN[0]}\n{GERMAN[3]}"
    [found] = both.translate(text, source="de", target="fr", include=ALL)
    assert [text[each.start : each.end] for each in found.sentences] == [GERMAN[0], GERMAN[3]]
    for sentence in found.sentences:
        [direct] = both.translate(sentence.pivot_text, source="en", target="fr", include=ALL)[
            0
        ].sentences
        assert [each.token for each in sentence.tokens] == [each.token for each in direct.tokens]
        assert (sentence.text, sentence.trace.winner) == (direct.text, direct.trace.winner)
        assert sentence.alignment.source_tokens == direct.alignment.source_tokens


def test_the_requests_options_apply_to_the_last_leg_alone(both):
    pair = {"source": "de", "target": "fr", "include": ["sentences"]}
    [plain] = both.translate(GERMAN[0], **pair)
    for options in (
        {"strategy": Sampling(seed=1, temperature=3)},
        {"max_tokens": 2},
        {"target_prefix": "Voici"},
    ):
        [found] = both.translate(GERMAN[0], **pair, **options)
        assert found.sentences[0].pivot_text == plain.sentences[0].pivot_text
        assert found.text != plain.text
    with pytest.raises(UnsupportedPair):
        both.score(GERMAN[0], "Un chien.", source="de", target="fr")


def test_each_text_and_each_sentence_is_detected(both):
    mixed = f"{NEWS[2]} {GERMAN[1]} Il est parti très tôt ce matin pour ne pas manquer le train."
    german, english, found = both.translate(
        [GERMAN[1], NEWS[2], mixed], target="fr", include=["sentences"]
    )
    assert [(each.source, bool(each.via)) for each in (german, english)] == [
        ("de", True),
        ("en", False),
    ]
    assert found.text == f"{english.text} {german.text} {mixed.rpartition('. ')[2]}"
    assert [each.source for each in found.sentences] == ["en", "de"]


def test_a_stray_sentence_with_no_model_is_copied_with_a_warning(both):
    spanish = "El gato duerme todas las tardes en la casa de mi abuela."
    [found] = both.translate(f"{NEWS[2]} {spanish} {NEWS[6]}", target="de")
    assert spanish in found.text and "Polizei" in found.text
    assert "'es'" in next(w.message for w in found.warnings if w.code == "text_not_translated")


def test_a_doubtful_guess_is_warned_of_and_never_fails_a_request_without_a_source(both):
    [found] = both.translate("Passwort vergessen", target="en", source="auto")
    assert (found.source, "language_unsure" in {w.code for w in found.warnings}) == ("de", True)
    morning, name = both.translate(["Good morning.", "São Paulo"], target="de")
    assert (morning.text, morning.warnings) == ("Guten Morgen.", [])
    assert (name.source, name.warnings[0].code) == ("en", "language_unsure")


def test_models_take_turns_within_one_budget_of_rows(both):
    both.translate(GERMAN[0], source="de", target="fr")
    steps, engines = [], [model.engine for model in both.pool.loaded]
    for engine in engines:
        engine.on_step = lambda rows, _, engine=engine: steps.append((engine, rows))
    texts = [f"{text} {n}" for n in range(12) for text in (GERMAN[1], NEWS[2])]
    both.translate(texts, target="fr", split_sentences="none")
    shared = [(a, b) for a, b in itertools.pairwise(steps) if a[0] is not b[0]]
    assert len(shared) > 10
    assert max(a[1] + b[1] for a, b in shared[-10:]) <= engines[0].scheduler.budget.rows


def test_an_evicted_model_is_freed_and_comes_back_from_its_packed_file(catalog, monkeypatch):
    with Translator.from_catalog(catalog, model_megabytes=1, device="cpu") as translator:
        expected = translator.translate(GERMAN, source="de", target="en")
        engine = weakref.ref(translator.model.engine)
        translator.translate("Hello.", source="en", target="de")
        gc.collect()
        assert engine() is None
        if translator.info.kernels != "torch":
            monkeypatch.setattr(
                WeightFiles, "__init__", lambda *_: pytest.fail("weights were read")
            )
        assert translator.translate(GERMAN, source="de", target="en") == expected
        assert [info.state for info in translator.models()] == ["loaded", "downloaded", "failed"]
    assert not translator.pool.loaded
    with pytest.raises(EngineStopped, match="closed"):
        translator.translate(GERMAN, source="de", target="en")


def test_a_packed_file_that_is_cut_damaged_or_stale_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    folder = shutil.copytree(CAPTIONS, tmp_path / "model")

    def result():
        return Translator.load(folder, device="cpu").translate(GERMAN[0])

    expected = result()
    for path in (tmp_path / "assets").rglob("*.packed"):  # there is none on the torch path
        whole = path.read_bytes()
        for spoilt in (b"", whole[:-1000], whole[:-9000] + bytes(8000) + whole[-1000:]):
            path.write_bytes(spoilt)
            assert (result(), path.read_bytes() == whole) == (expected, True)
        os.utime(folder / "model.safetensors")
        assert (result(), path.exists()) == (expected, False)
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(folder / "config.json" / "unwritable"))
    assert result() == expected


def test_a_model_gives_the_same_after_its_scratch_memory_is_released(both):
    expected = both.translate(GERMAN, source="de", target="fr")
    for model in both.pool.loaded:
        model.engine.model.kernels.release_scratch()
        estimate = expected_bytes(model.engine.model.config, model.info.precision)
        assert estimate == pytest.approx(model.bytes, rel=0.03)
    assert both.translate(GERMAN, source="de", target="fr") == expected


def test_only_what_could_be_english_is_taken_for_it_when_a_model_is_missing(t5_folder, tmp_path):
    entries = [(t5_folder, "en:de"), (tmp_path / "gone", "es:en", "fr:en")]
    with Translator.from_catalog(write_catalog(tmp_path / "c.yaml", *entries)) as translator:
        [found] = translator.translate("Chef de cuisine", target="de")
        assert (found.source, found.warnings[0].code) == ("en", "language_unsure")
        for text in ("¿Dónde está la estación?", "No me gusta", "Hola"):
            with pytest.raises(ModelUnavailable, match="es to de"):
                translator.translate(text, target="de")


def test_spanish_is_not_taken_for_english_among_all_the_catalogues_languages(hub, t5_folder):
    translator = Translator.from_catalog(models=[t5_folder], download_megabytes=0)
    with translator, pytest.raises(ModelUnavailable, match="es to de"):
        translator.translate("¿Dónde está la estación?", target="de")
