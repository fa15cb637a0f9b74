"""Which models are screened, and what that does to their results."""

import math
import shutil

import pytest
import torch

from dragoman import Beam, Sampling, Translator
from dragoman.kernels.interface import Selection
from dragoman.loaders.families import open_checkpoint
from dragoman.runtime.calibration import is_screened
from dragoman.runtime.trial_runs import decoder_states, greedy_outputs
from support.kernels import VARIANTS
from support.running import CAPTIONS
from support.sentences import GERMAN, NEWS

pytestmark = pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")


@pytest.fixture(scope="module")
def smoothed(tmp_path_factory):
    """A folder of label-smoothed weights, packed with a screen that they would not get."""
    folder = shutil.copytree(CAPTIONS, tmp_path_factory.mktemp("smoothed") / "model")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("dragoman.runtime.calibration._LEAST_SAVING", -math.inf)
        return folder, Translator.load(folder, device="cpu")


def model_of(folder, **settings):
    return Translator.load(folder, device="cpu", **settings).model.engine.model


def test_only_a_model_that_gains_is_screened(t5_folder):
    assert is_screened(model_of(t5_folder))
    assert not is_screened(model_of(CAPTIONS))
    assert not is_screened(model_of(CAPTIONS, precision="float32"))


def test_a_screen_is_read_back_with_the_packed_weights(smoothed):
    folder, fresh = smoothed
    again = Translator.load(folder, device="cpu")
    assert is_screened(again.model.engine.model)
    found, expected = (each.translate(GERMAN, strategy=Beam(4)) for each in (again, fresh))
    assert [(each.text, each.score) for each in found] == [(e.text, e.score) for e in expected]


@pytest.mark.parametrize("unlike", [0, 1])
def test_label_smoothed_weights_keep_their_likely_tokens_and_scores(smoothed, unlike):
    """The screen was fitted to other states, and `unlike` moves these further from those."""
    model, checkpoint = smoothed[1].model.engine.model, open_checkpoint(CAPTIONS)
    sources = [[*checkpoint.tokenizer.encode(text), checkpoint.end_token] for text in GERMAN + NEWS]
    outputs = greedy_outputs(checkpoint, model, sources, [], 30)
    states = decoder_states(checkpoint, model, sources, outputs)
    torch.manual_seed(0)
    states = states + unlike * states.std() * torch.randn_like(states)
    exact = model.decoder.output.logits(states).log_softmax(1)
    tokens, log_probs = model.decoder.output.select(states, Selection([5] * len(states)))
    best, expected = exact.topk(5)
    is_sure = (best > math.log(0.005)) | (best == best[:, :1])
    assert torch.equal(tokens[is_sure].long(), expected[is_sure])
    errors = log_probs - exact.gather(1, tokens.long())
    assert errors.square().mean().sqrt() < 0.005 and errors.abs().max() < 0.025


@pytest.mark.parametrize("how", [{}, {"temperature": 1.2, "top_p": 0.5}, {"top_k": 2000}])
def test_a_sample_has_the_log_probability_that_scoring_gives(smoothed, how):
    translator, compared = smoothed[1], 0
    for text in GERMAN:
        [drawn] = translator.translate(text, strategy=Sampling(seed=3, **how), format="raw")
        [scored] = translator.score(text, drawn.text)
        if scored.length == drawn.length:  # or the text has other tokens than were drawn
            compared += scored.log_prob == pytest.approx(drawn.log_prob, abs=1e-6)
    assert compared >= 4
