"""Bergamot and fxtranslate read what `dragoman train` writes, and translate as Dragoman does."""

import platform
import random
from dataclasses import replace

import pytest
import torch

from dragoman import Greedy, Translator
from dragoman.evaluation.reference_scores import ReferenceScorer
from dragoman.loaders.families import open_checkpoint
from dragoman.training.recipe import Recipe
from dragoman.training.trainer import train
from loadtests.firefox.peers import Peer, running
from loadtests.firefox.shortlist import write_shortlist

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="Bergamot has no other wheel"),
]
NOUNS = {"Hund": "dog", "Katze": "cat", "Frau": "woman", "Bär": "bear", "Pferd": "horse"}
VERBS = {"gesehen": "seen", "gehört": "heard", "gerufen": "called", "gefunden": "found"}
COLOURS = {"rote": "red", "grüne": "green", "weiße": "white"}


def sentence(stream):
    """The verb moves and the phrases vary in length, so it needs both attention and the state."""

    def phrase():
        words = [*stream.sample(list(COLOURS.items()), stream.randrange(2))]
        words.append(stream.choice(list(NOUNS.items())))
        return [" ".join(side) for side in zip(("die", "the"), *words, strict=True)]

    (one, first), (other, second), (verb, english) = (
        phrase(),
        phrase(),
        stream.choice([*VERBS.items()]),
    )
    return f"{one} hat {other} {verb} .", f"{first} has {english} {second} ."


def test_the_peers_translate_a_trained_model_as_we_do(tmp_path):
    stream = random.Random(0)
    splits = {
        name: [sentence(stream) for _ in range(n)] for name, n in (("train", 3000), ("val", 200))
    }
    for name, pairs in splits.items():
        for language, lines in zip(("de", "en"), zip(*pairs, strict=True), strict=True):
            (tmp_path / f"{name}.{language}").write_text("\n".join(lines) + "\n")
    shape = {"width": 64, "feed_forward": 128, "heads": 2, "encoder_layers": 2, "decoder_layers": 2}
    pace = {"epochs": 6, "batch_sentences": 32, "warm_up_steps": 50, "learning_rate": 0.006}
    recipe = Recipe(
        source="de", target="en", architecture="firefox", vocabulary=448, **shape, **pace
    )
    train(recipe, tmp_path, folder := tmp_path / "run", torch.device("cpu"))

    lines, references = map(list, zip(*splits["val"], strict=True))
    results = Translator.load(folder, device="cpu", vet_models=False).translate(
        lines, strategy=Greedy(), format="raw"
    )
    ours, scorer = [each.text for each in results], ReferenceScorer(references)
    assert scorer.score(ours).bleu > 90
    tokenizer, shortlist = open_checkpoint(folder).tokenizer, tmp_path / "lex.bin"
    encoded = [[[*tokenizer.encode(side), 0] for side in pair] for pair in splits["train"]]
    write_shortlist(shortlist, encoded, tokenizer.size)
    as_in_firefox = Peer(precision="int8shiftAlphaAll", shortlist=str(shortlist))
    for peer in (Peer(), as_in_firefox, replace(as_in_firefox, engine="fxtranslate")):
        with running(peer, folder) as translate:
            theirs, _ = translate(lines, True)
        assert sum(map(str.__eq__, ours, theirs)) >= 0.97 * len(lines), peer
