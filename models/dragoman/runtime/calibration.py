"""Fits screening to a model when it is packed, and leaves it off where it would not be quicker."""

import itertools
import random
from functools import partial

from dragoman.kernels.cpu import screening
from dragoman.kernels.cpu.c_kernels import CKernels, COutputLayer
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options import Options
from dragoman.runtime.trial_runs import decoder_states, greedy_outputs, on_one_thread
from dragoman.search.beam import candidates_for

_SENTENCES, _TOKENS = 64, 14
_TRIED_STRIDE = 5  # of the states, to count how many exact logits they take
_COMMON_TOKENS = 30
# A model is less sure of nonsense. On their own kind of text, three took 0.35 to 0.8 as many.
_REAL_TEXT_SHARE = 0.5  # of the exact logits that the made-up sources take
_LEAST_SAVING = 0.1  # of the output layer's time


def with_screening(checkpoint: Checkpoint, model: Transformer) -> Transformer:
    """The same model, or one that screens. The choice depends on its weights alone."""
    kernels, config = model.kernels, model.config
    assert isinstance(kernels, CKernels)
    saving = partial(screening.saving, kernels.variant, config.vocabulary, config.width)
    if saving(0) < _LEAST_SAVING:
        return model
    alone, sources = on_one_thread(model), _made_up_sources(checkpoint)
    outputs = greedy_outputs(checkpoint, alone, sources, [], _TOKENS)
    states = decoder_states(checkpoint, alone, sources, outputs)
    if len(states) < 2 or not states.isfinite().all():  # vetting says what is wrong
        return model
    whole = alone.decoder.output
    assert isinstance(whole, COutputLayer)
    layer = whole.screened(states)
    tried = states[::_TRIED_STRIDE].contiguous()
    exact_logits = layer.exact_logits(tried, candidates_for(Options().width))
    if saving(_REAL_TEXT_SHARE * exact_logits) < _LEAST_SAVING:
        return model
    return Transformer(config, checkpoint.weights, kernels, model.packed | {"output": layer.packed})


def is_screened(model: Transformer) -> bool:
    layer = model.decoder.output
    return isinstance(layer, COutputLayer) and layer.screen is not None


def _made_up_sources(checkpoint: Checkpoint) -> list[list[int]]:
    """Random tokens, by Zipf's law, since vocabularies list the commoner ones first."""
    chance, config = random.Random(0), checkpoint.config
    tokens = range(config.source_vocabulary)
    ends = list(itertools.accumulate(1 / (_COMMON_TOKENS + token) for token in tokens))
    size = min(_TOKENS, config.max_length - 1)
    drawn = (chance.choices(tokens, cum_weights=ends, k=size) for _ in range(_SENTENCES))
    return [[*each, checkpoint.end_token] for each in drawn]
