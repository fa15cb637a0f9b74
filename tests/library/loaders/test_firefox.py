"""Firefox Translations models, against a forward pass and a file writer of the tests' own."""

import contextlib
import gzip
import random
import struct
import tracemalloc

import numpy as np
import pytest

from dragoman import Beam, Greedy, LoadError, Sampling, Translator
from dragoman.catalog.firefox import pairs_in_name
from dragoman.engine.work import Request, Sentence
from dragoman.loaders.families import open_checkpoint
from dragoman.options import Options
from dragoman.search.start import start_search
from support.firefox import forward, model_file, random_tensors, save_firefox, vocabulary
from support.sentences import NEWS
from support.stepping import decode, finish, full_pass, source_of

MODEL = "model.ende.intgemm.alphas.bin"
STRATEGIES = [Greedy(), Beam(5), Sampling(seed=1, top_k=20)]


def load(folder, **runtime):
    return Translator.load(folder, device="cpu", vet_models=False, **runtime)


def read_everything(folder):
    checkpoint = open_checkpoint(folder)
    return [checkpoint.weights(name) for name in checkpoint.config.weight_shapes()]


@pytest.fixture
def folder(tmp_path):
    return save_firefox(tmp_path / "model")


@pytest.mark.parametrize(
    ("kernels", "precision", "tolerance"),
    [("torch", "float32", 1e-4), ("auto", "float32", 1e-4), ("auto", "int8", 0.25)],
)
@pytest.mark.parametrize(("split", "zipped"), [(False, False), (True, True)])
def test_every_strategy_scores_as_the_plain_network_does(
    tmp_path, split, zipped, kernels, precision, tolerance
):
    folder = save_firefox(tmp_path, split=split, zipped=zipped)
    checkpoint, tensors = open_checkpoint(folder), random_tensors(380 if split else 400)
    engine = load(folder, kernels=kernels, precision=precision).model.engine
    for strategy in STRATEGIES:
        options = Options(strategy=strategy, n_best=1 if strategy == Greedy() else 3)
        for text, results in zip(NEWS, decode(engine, checkpoint, NEWS[:3], options), strict=False):
            for found in results:
                source, tokens = source_of(checkpoint, text), found.tokens()
                expected, _ = forward(tensors, source, tokens)
                steps = np.diff([0, *(node.log_prob for node in found.last.path())])
                assert abs(steps - expected[range(len(tokens)), tokens]).max() < tolerance
        at_once = full_pass(engine.model, source, [checkpoint.start_token, *tokens[:-1]])
        assert abs(at_once.numpy() - expected).mean() < tolerance


def test_a_result_has_the_same_bits_alone_and_in_a_full_batch(folder):
    translator, texts = load(folder), [f"{n} {text}" for n in range(8) for text in NEWS[:8]]
    for strategy in (Greedy(), Beam(4)):
        options = {
            "strategy": strategy,
            "format": "raw",
            "max_tokens": 12,
            "include": ["alignment"],
        }
        together = translator.translate(texts, **options)
        assert together[::9] == [translator.translate(t, **options)[0] for t in texts[::9]]


def test_a_row_holds_two_slots_however_long_it_grows(folder):
    engine = load(folder).model.engine
    search = start_search(Options(strategy=Beam(4), min_tokens=300), end_token=0, max_tokens=300)
    engine.submit(Request(lambda _: None), [Sentence([5, 6, 0], search)])
    engine.step()
    assert engine.scheduler.budget.slots - engine.scheduler.slots.free == 3 + 2 * 4
    finish(engine)
    [best] = search.results()
    expected, _ = forward(random_tensors(), [5, 6, 0], best.tokens())
    assert best.log_prob == pytest.approx(expected[range(300), best.tokens()].sum(), rel=0.02)


def test_alignment_comes_from_the_head_that_was_trained_for_it(tmp_path):
    folder = save_firefox(tmp_path, **{"transformer-guided-alignment-layer": "last"})
    engine = load(folder, precision="float32").model.engine
    search = start_search(Options(strategy=Greedy()), end_token=0, max_tokens=6)
    engine.submit(Request(lambda _: None), [sentence := Sentence([300, 310, 320, 0], search, [])])
    finish(engine)
    _, weights = forward(random_tensors(), sentence.source, search.results()[0].tokens())
    np.testing.assert_allclose(np.vstack(sentence.attention), weights[0], atol=1e-5)


def test_bytes_spell_what_the_vocabulary_lacks(folder):
    tokenizer = open_checkpoint(folder).tokenizer
    tokens = tokenizer.encode("Łódź 東京")
    assert tokenizer.unknown not in tokens and tokenizer.decode(tokens) == "Łódź 東京"


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("model.ende.intgemm.alphas.bin.gz", [("en", "de")]),
        ("model.esen.intgemm8.bin", [("es", "en")]),
        ("model.enzh.bin", [("en", "zh-Hans")]),
        ("model.enzh_hant.bin", [("en", "zh-Hant")]),
        ("model.zh_hanten.bin", [("zh-Hant", "en")]),
        ("model.bnen.bin", [("bn", "en")]),
        ("model.hbsen.bin", [("bs", "en"), ("hr", "en"), ("sr-Latn", "en")]),
        ("model.de-fr.bin", [("de", "fr")]),
        ("model.intgemm.alphas.bin", []),
        ("model.enen.bin", []),
    ],
)
def test_the_pair_is_read_from_the_name(name, pairs):
    assert list(pairs_in_name(name)) == pairs


def test_a_name_without_a_pair_needs_one_stated(folder):
    (folder / MODEL).rename(folder / "model.intgemm.alphas.bin")
    with pytest.raises(LoadError, match=r"no language pair.*pairs:"):
        open_checkpoint(folder)
    assert list(open_checkpoint(folder, ["cs:en"]).prefixes) == [("cs", "en")]


def test_a_file_may_lie_beside_its_own_gzipped_form_but_not_another_model(folder):
    (folder / f"{MODEL}.gz").write_bytes(b"never read")
    assert open_checkpoint(folder).config.recurrent
    (folder / "model.deen.bin").touch()
    with pytest.raises(LoadError, match=r"holds both model\.deen\.bin and model\.ende"):
        open_checkpoint(folder)


def changed(content, at, value, form="<Q"):
    return content[:at] + struct.pack(form, value) + content[at + struct.calcsize(form) :]


def with_tensors(**changes):
    return model_file({k: v for k, v in (random_tensors() | changes).items() if v is not None})


DAMAGE = {
    "ends within its header": lambda content: content[:100],
    "bytes of weights, and it has": lambda content: content[:-300],
    "Marian file of version 1": lambda content: b"<!DOCTYPE html><title>404</title>",
    "Git LFS pointer": lambda content: b"version https://git-lfs.github.com/spec/v1\n",
    "as the number of tensors": lambda content: changed(content, 8, 2**40),
    "as a name's length": lambda content: changed(content, 16, 2**33),
    "unknown type 0x7": lambda content: changed(content, 24, 7),
    "as a rank": lambda content: changed(content, 32, 2**31),
    "and 4294967296 bytes": lambda content: changed(content, 40, 2**32),
    "lacks the weight decoder_l2_rnn_Wf": lambda _: with_tensors(decoder_l2_rnn_Wf=None),
    "settings imply": lambda _: model_file(random_tensors(), **{"dim-emb": 3 * 2**30}),
    "limit is 100": lambda _: model_file(random_tensors(), **{"enc-depth": 10**9}),
    "only 'ssru'": lambda _: model_file(random_tensors(), **{"dec-cell": "gru"}),
    "not a YAML mapping": lambda _: model_file(random_tensors(), type="[open"),
    "not numbers": lambda _: with_tensors(encoder_l1_ffn_b2=np.full((1, 24), np.nan, np.float32)),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_model_is_refused_by_name_in_little_memory(folder, cause, zipped):
    content = DAMAGE[cause]((folder / MODEL).read_bytes())
    (folder / MODEL).unlink()
    content = gzip.compress(content) if zipped and "LFS" not in cause else content
    (folder / (MODEL + ".gz" * zipped)).write_bytes(content)
    pairs_in_name(MODEL)  # which imports the language tables
    tracemalloc.start()
    with pytest.raises(LoadError, match=f"{MODEL}.*{cause}"):
        read_everything(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80 << 20  # a vocabulary's read may reserve 64 MB


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("vocab.ende.spm", None, r"vocab\*\.spm is missing"),
        ("vocab.ende.spm", b"", "vocab.ende.spm"),
        ("vocab.ende.spm", b"not a vocabulary", "vocab.ende.spm is not a SentencePiece model"),
        ("vocab.ende.spm", vocabulary(380), "380 pieces.*not from one model"),
        ("srcvocab.ende.spm", vocabulary(), r"trgvocab\*\.spm is missing"),
    ],
)
def test_a_wrong_vocabulary_is_refused_by_name(folder, name, content, cause):
    (folder / name).unlink() if content is None else (folder / name).write_bytes(content)
    with pytest.raises(LoadError, match=cause):
        open_checkpoint(folder)


@pytest.mark.parametrize("name", [MODEL, "vocab.ende.spm"])
def test_gzips_checksum_is_checked(tmp_path, name):
    path = save_firefox(tmp_path, zipped=True) / f"{name}.gz"
    path.write_bytes(changed(path.read_bytes(), path.stat().st_size - 8, 1, "<I"))
    with pytest.raises(LoadError, match=f"{name}.gz is damaged .CRC"):
        open_checkpoint(tmp_path)


def test_no_changed_header_gives_another_kind_of_error(folder):
    sound, stream, opened = (folder / MODEL).read_bytes(), random.Random(0), 0
    for _ in range(150):
        at = stream.randrange(sound.index(b"transformer-preprocess"))
        (folder / MODEL).write_bytes(changed(sound, at, stream.randrange(256), "B"))
        with contextlib.suppress(LoadError):
            opened += bool(read_everything(folder))
    assert opened < 30  # such as where the byte was padding
