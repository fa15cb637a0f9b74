"""The models and the profile of the CPU's benchmarks."""

from pathlib import Path

import pytest

from dragoman import Beam, Translator
from dragoman.loaders.families import open_checkpoint
from loadtests.limits import Profile
from loadtests.shapes import save_deepened
from support.kernels import VARIANTS
from support.running import CAPTIONS
from support.sentences import GERMAN


def test_a_deepened_model_translates_as_before(tmp_path):
    save_deepened(Path(CAPTIONS), 6, tmp_path)
    config = open_checkpoint(tmp_path).config
    assert (config.encoder_layers, config.decoder_layers) == (6, 6)
    found, expected = (
        Translator.load(folder, device="cpu", precision="float32").translate(GERMAN)
        for folder in (tmp_path, CAPTIONS)
    )
    assert [each.text for each in found] == [each.text for each in expected]
    assert [each.score for each in found] == pytest.approx([e.score for e in expected], abs=1e-3)


@pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")
def test_the_profile_counts_every_product():
    checkpoint, profile = open_checkpoint(CAPTIONS), Profile()
    with profile.recording():
        translator = Translator.load(CAPTIONS, device="cpu")
        translator.translate(GERMAN[1], format="raw")
        profile.reset()
        [found] = translator.translate(GERMAN[0], strategy=Beam(1), format="raw")
    source_tokens, expected = len(checkpoint.tokenizer.encode(GERMAN[0])) + 1, 0
    for name, shape in checkpoint.config.weight_shapes().items():
        if len(shape) == 2 and name not in ("embedding", "positions"):
            on_source = name.startswith("encoder") or name.endswith("cross.kv")
            expected += shape[0] * shape[1] * (source_tokens if on_source else found.length)
    assert profile.products == expected
