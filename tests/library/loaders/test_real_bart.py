"""Published weights in the layout that OPUS-MT, M2M-100 and mBART share.

BART-large-CNN summarises and does not translate, but its size and its layers are theirs.
"""

from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import snapshot_download

from dragoman import Beam
from dragoman.checkpoint_files import ConfigFile
from dragoman.engine.engine import Engine
from dragoman.engine.runners.choose import choose_runner
from dragoman.engine.sizing import budget_for
from dragoman.kernels.choose import choose_kernels
from dragoman.loaders.checkpoint import Checkpoint
from dragoman.loaders.mbart import bart_network
from dragoman.loaders.tokenizer import JsonTokenizer
from dragoman.nn.transformer import Transformer
from dragoman.options import Options
from dragoman.options.runtime import RuntimeOptions
from dragoman.runtime.calibration import is_screened, with_screening
from support.kernels import VARIANTS
from support.sentences import NEWS
from support.stepping import CAP, decode, full_pass, source_of

pytestmark = pytest.mark.slow
TEXTS = [" ".join(NEWS[:4]), " ".join(NEWS[4:8])]
FIRST, END = 0, 2


@pytest.fixture(scope="module")
def folder():
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return Path(snapshot_download("facebook/bart-large-cnn", allow_patterns=files))


@pytest.fixture(scope="module")
def checkpoint(folder):
    return open_bart(folder)


@pytest.fixture(scope="module")
def oracle(folder):
    model = transformers.BartForConditionalGeneration.from_pretrained(folder).eval()
    # The published settings ask for long summaries that repeat no trigram.
    model.generation_config = transformers.GenerationConfig(
        decoder_start_token_id=END, forced_bos_token_id=FIRST, eos_token_id=END, pad_token_id=1
    )
    return model


def open_bart(folder):
    config, weights = bart_network(folder, ConfigFile(folder / "config.json"))
    tokenizer = JsonTokenizer(folder / "tokenizer.json")
    return Checkpoint(
        config=config,
        weights=weights,
        tokenizer=tokenizer,
        target_tokenizer=tokenizer,
        prefixes={("en", "de"): [FIRST]},  # the pair that the helpers ask for
        forced={"de": [FIRST]},
        start_token=END,
        end_token=END,
    )


def engine_for(checkpoint, **settings):
    runtime = RuntimeOptions(device="cpu", **settings)
    choice = choose_kernels(runtime)
    model = Transformer(checkpoint.config, checkpoint.weights, choice.kernels)
    model = with_screening(checkpoint, model) if choice.may_screen else model
    return Engine(choose_runner(model, budget_for(model, runtime), END, checkpoint.suppressed))


def log_probs_of(oracle, source, tokens):
    """[tokens, vocabulary]"""
    with torch.no_grad():
        inputs = torch.tensor([[END, *tokens[:-1]]])
        return oracle(torch.tensor([source]), decoder_input_ids=inputs).logits[0].log_softmax(-1)


def test_float32_gives_the_tokens_of_generate(checkpoint, oracle):
    engine = engine_for(checkpoint, precision="float32")
    allowed = sorted(set(range(checkpoint.config.vocabulary)) - checkpoint.suppressed)
    for width, text in zip((1, 4), TEXTS, strict=True):
        [[found]] = decode(engine, checkpoint, [text], Options(strategy=Beam(width)))
        source = source_of(checkpoint, text)
        generated = oracle.generate(
            torch.tensor([source]),
            num_beams=width,
            max_new_tokens=CAP,
            prefix_allowed_tokens_fn=lambda _, so_far: [FIRST] if len(so_far) == 1 else allowed,
        )
        tokens = generated[0, 1:].tolist()
        assert found.tokens() == tokens
        ours = full_pass(engine.model, source, [END, *tokens[:-1]])
        torch.testing.assert_close(ours, log_probs_of(oracle, source, tokens), atol=2e-3, rtol=0)


@pytest.mark.skipif(not VARIANTS, reason="int8 needs the C kernels")
def test_int8_with_screening_stays_near_transformers(checkpoint, oracle):
    engine = engine_for(checkpoint, precision="int8", screening=True)
    assert is_screened(engine.model)
    results = decode(engine, checkpoint, TEXTS, Options(strategy=Beam(4)))
    for text, [found] in zip(TEXTS, results, strict=True):
        tokens = found.tokens()
        exact = log_probs_of(oracle, source_of(checkpoint, text), tokens)[
            range(len(tokens)), tokens
        ]
        ours = torch.tensor([node.log_prob for node in found.last.path()]).diff()
        errors = (ours - exact[1:]).abs()  # the first token is forced, and has no score
        assert errors.mean() < 0.05
        assert errors.max() < 0.5
