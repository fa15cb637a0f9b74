"""Each family against transformers."""

import pytest
import torch

from dragoman import Beam, Translator
from dragoman.loaders.families import open_checkpoint
from dragoman.options import Options
from support.families import FAMILIES, Saved, save
from support.kernels import VARIANTS
from support.sentences import GERMAN, NEWS
from support.stepping import CAP, decode, finish, full_pass, source_of, submit

TEXTS = [*NEWS[:5], "  Zwölf  ﬁne 你好 boats… "]


@pytest.fixture(scope="module", params=FAMILIES)
def saved(request, tmp_path_factory):
    saved = save(request.param, tmp_path_factory.mktemp("family"))
    if saved.model.config.model_type == "marian":  # as Marian itself has no pad token
        saved.model.final_logits_bias[0, saved.model.config.pad_token_id] = -1e9
    return saved


@pytest.fixture(scope="module")
def checkpoint(saved):
    return open_checkpoint(saved.folder, saved.pairs)


def load(saved, **runtime):
    return Translator.load(
        saved.folder, pairs=saved.pairs, device="cpu", vet_models=False, **runtime
    )


def test_token_ids(saved, checkpoint):
    for text in TEXTS:
        assert source_of(checkpoint, text) == saved.tokenizer(saved.prefix + text)["input_ids"]
        offsets = checkpoint.tokenizer.offsets(text)
        assert len(offsets) == len(checkpoint.tokenizer.encode(text))
        assert len(text.rstrip()) <= offsets[-1][1] <= len(text)
    tokens = checkpoint.target_tokenizer.encode(GERMAN[1])
    assert checkpoint.target_tokenizer.decode(tokens) == GERMAN[1]
    assert saved.tokenizer.decode(tokens) == GERMAN[1]


@pytest.mark.parametrize(
    ("kernels", "precision"),
    [("torch", "float32"), *((name, kind) for name in VARIANTS for kind in ("float32", "int8"))],
)
def test_logits(saved, checkpoint, kernels, precision):
    source = source_of(checkpoint, NEWS[2])
    inputs = [checkpoint.start_token, *checkpoint.target_tokenizer.encode(GERMAN[1])]
    with torch.no_grad():
        logits = saved.model(
            torch.tensor([source]), decoder_input_ids=torch.tensor([inputs])
        ).logits
    theirs = logits[0].log_softmax(-1)
    ours = full_pass(
        load(saved, kernels=kernels, precision=precision).model.engine.model, source, inputs
    )
    if precision == "float32":
        torch.testing.assert_close(ours.clamp(min=-99), theirs.clamp(min=-99), atol=1e-3, rtol=0)
    else:
        assert (theirs.exp() * (theirs - ours).clamp(min=-99)).sum(1).mean() < 0.02


@pytest.mark.parametrize("width", [1, 4])
def test_tokens_and_scores_equal_generate(saved, checkpoint, width):
    engine = load(saved, precision="float32").model.engine
    results = decode(engine, checkpoint, TEXTS[:4], Options(strategy=Beam(width)))
    forced = set(checkpoint.forced.get("de", ()))
    for text, [found] in zip(TEXTS, results, strict=False):
        generated = saved.model.generate(
            **saved.tokenizer(saved.prefix + text, return_tensors="pt"),
            **saved.generation,
            num_beams=width,
            max_new_tokens=CAP,
            # A language token may stand first, and nowhere else.
            prefix_allowed_tokens_fn=lambda _, so_far: sorted(
                forced
                if forced and len(so_far) == 1
                else set(range(checkpoint.config.vocabulary)) - checkpoint.suppressed
            ),
            return_dict_in_generate=True,
            output_scores=True,
        )
        assert found.tokens() == generated.sequences[0, 1:].tolist()
        if width > 1:
            assert found.score == pytest.approx(float(generated.sequences_scores[0]), abs=1e-3)


def test_the_text_pipeline_keeps_spans_and_tags(saved):
    text = "Send <b>the boat</b> to {name} 🎉"
    [result] = load(saved).translate(text, source="eng", target="German", format="html")
    assert (result.source, result.target) == ("en", "de")
    assert [result.text.count(kept) for kept in ("<b>", "</b>", "{name}", "🎉")] == [1] * 4


@pytest.mark.slow
def test_real_flan_t5_equals_generate():
    import transformers

    from dragoman.catalog.hub import resolve

    folder = resolve("google/flan-t5-small")
    checkpoint, saved = open_checkpoint(folder), Saved(folder, None, None)
    oracle = transformers.T5ForConditionalGeneration.from_pretrained(folder).eval()
    texts, options = [NEWS[0], NEWS[5], NEWS[11]], Options(strategy=Beam(4))
    exact = decode(load(saved, precision="float32").model.engine, checkpoint, texts, options)
    quick = load(saved).model.engine
    for text, [found] in zip(texts, exact, strict=True):
        source = torch.tensor([source_of(checkpoint, text)])
        generated = oracle.generate(source, num_beams=4, early_stopping=False, max_new_tokens=CAP)
        assert found.tokens() == generated[0, 1:].tolist()
        # It scores the same tokens, since a near tie would part two searches.
        rounded, _ = submit(quick, checkpoint, text, Options(strategy=Beam(1)))
        rounded.force((), found.tokens())
        finish(quick)
        assert rounded.results()[0].score == pytest.approx(found.score, abs=0.1)
