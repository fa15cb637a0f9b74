"""The Arm kernels under qemu: which ones a processor gets, and whole models on them.

test_ops.py runs on them too.
"""

import pytest

from dragoman import Beam, Translator
from dragoman.errors import LoadError
from dragoman.kernels.choose import choose_kernels
from dragoman.options.runtime import RuntimeOptions
from support.arm import PROCESSORS, emulating
from support.running import CAPTIONS
from support.sentences import GERMAN

pytestmark = pytest.mark.slow

TEXTS = [GERMAN[0], GERMAN[3], GERMAN[5]]


def choice(**settings):
    kernels, precision, reason, _ = choose_kernels(RuntimeOptions(device="cpu", **settings))
    return kernels.name, precision, reason


def translations(calls, **settings):
    """The text and score of each sentence, from one call for each list of them."""
    translator = Translator.load(
        CAPTIONS, device="cpu", vet_models=False, batch_rows=32, cache_megabytes=1, **settings
    )
    results = [found for texts in calls for found in translator.translate(texts, strategy=Beam(3))]
    return [found.text for found in results], [found.score for found in results]


@pytest.mark.parametrize(("name", "processor"), PROCESSORS.items())
def test_a_processor_gets_its_best_kernels(arm_runner, name, processor):
    with emulating(arm_runner, processor):
        assert choice() == (name, "int8", "the fastest C kernels that this CPU runs")
        assert choice(kernels="neon-dotprod")[0] == "neon-dotprod"


@pytest.mark.parametrize("name", ["neon-i8mm", "avx2"])
def test_kernels_that_the_processor_lacks_are_refused(arm_runner, name):
    with (
        emulating(arm_runner, PROCESSORS["neon-dotprod"]),
        pytest.raises(LoadError, match=f"'{name}' do not run on this CPU.* one of neon-dotprod$"),
    ):
        choice(kernels=name)


def test_a_processor_without_dot_products_gets_torch_and_the_reason(arm_runner):
    reason = "the C kernels need Arm's dot-product instructions, which this CPU lacks"
    with emulating(arm_runner, "cortex-a72"):
        assert choice() == ("torch", "float32", reason)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("int8", 0.02)])
def test_a_model_translates_as_it_does_in_torch(arm_runner, precision, tolerance):
    expected_texts, expected_scores = translations([TEXTS], kernels="torch")
    with emulating(arm_runner, PROCESSORS["neon-i8mm"]):
        texts, scores = translations([TEXTS], kernels="neon-i8mm", precision=precision, threads=2)
    assert texts == expected_texts
    assert scores == pytest.approx(expected_scores, abs=tolerance)


def test_a_translation_has_the_same_bits_in_any_batch_threads_or_build(arm_runner):
    """The builds lay weights out differently, so they must not share a file of packed ones."""
    with emulating(arm_runner, PROCESSORS["neon-i8mm"]):
        together = translations([TEXTS], threads=3)
    with emulating(arm_runner, PROCESSORS["neon-dotprod"]):
        assert translations([[text] for text in TEXTS], threads=1) == together
