"""The ways that a checkpoint is stored, fetched and broken."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from dragoman import Greedy, LoadError, Translator
from dragoman.catalog.languages import standard_tag
from dragoman.loaders.families import open_checkpoint
from support.families import save
from support.hub import NAME, hub_serving
from support.sentences import NEWS


@pytest.fixture
def saved(tmp_path):
    return save("marian", tmp_path)


def result_of(folder):
    translator = Translator.load(folder, vet_models=False)
    return translator.translate(NEWS[0], strategy=Greedy(), format="raw")[0].log_prob


def as_bin(saved, tensors=None, **how):
    (saved.folder / "model.safetensors").unlink(missing_ok=True)
    torch.save(tensors or saved.model.state_dict(), saved.folder / "pytorch_model.bin", **how)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_every_way_of_storing_weights_gives_one_result(saved):
    expected = result_of(saved.folder)
    for zipped in (True, False):
        as_bin(saved, _use_new_zipfile_serialization=zipped)
        assert result_of(saved.folder) == expected
    tensors = saved.model.state_dict()
    as_bin(saved, {k: v for k, v in tensors.items() if "embed" not in k and "shared" not in k})
    assert result_of(saved.folder) == expected  # the table is stored as lm_head alone
    (saved.folder / "pytorch_model.bin").unlink()
    saved.model.save_pretrained(saved.folder, max_shard_size="30KB")
    shards = sorted(saved.folder.glob("model-*"))
    assert len(shards) > 2
    assert result_of(saved.folder) == expected
    shards[1].unlink()
    with pytest.raises(LoadError, match=f"{shards[1].name} is missing"):
        open_checkpoint(saved.folder)


def test_code_in_a_bin_file_is_not_run(saved, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    as_bin(saved, {"weight": Touch()})
    with pytest.raises(LoadError, match=r"pytorch_model\.bin .* holds code"):
        open_checkpoint(saved.folder)
    assert not (tmp_path / "ran").exists()


def test_of_tied_copies_that_differ_the_shared_one_is_used(saved):
    expected, tensors = result_of(saved.folder), saved.model.state_dict()
    copies = [name for name in tensors if name == "lm_head.weight" or "embed_tokens" in name]
    as_bin(saved, tensors | {name: torch.randn_like(tensors[name]) for name in copies})
    assert len(copies) == 3
    assert result_of(saved.folder) == expected


def test_a_tied_t5_ignores_its_other_copies(tmp_path):
    saved = save("t5 v1.1", tmp_path)  # its lm_head is not its shared table
    edit(saved.folder / "config.json", tie_word_embeddings=True, scale_decoder_outputs=True)
    weights = open_checkpoint(saved.folder, saved.pairs).weights
    assert torch.equal(weights("output"), saved.model.shared.weight)


def test_an_untied_t5_may_store_its_table_in_the_decoder_alone(tmp_path):
    saved = save("madlad", tmp_path)
    absent = ("shared.weight", "encoder.embed_tokens.weight")
    as_bin(saved, {k: v for k, v in saved.model.state_dict().items() if k not in absent})
    weights = open_checkpoint(saved.folder).weights
    assert torch.equal(weights("embedding"), saved.model.shared.weight)
    assert torch.equal(weights("output"), saved.model.lm_head.weight)


@pytest.mark.parametrize("stored", ["safetensors", "zip", "old"])
def test_scaling_the_table_changes_no_later_read(saved, stored):
    if stored != "safetensors":
        as_bin(saved, _use_new_zipfile_serialization=stored == "zip")
    weights, table = open_checkpoint(saved.folder).weights, saved.model.model.shared.weight
    before = weights("output")
    for _ in range(2):
        assert torch.equal(weights("embedding"), table * 24**0.5)
    assert torch.equal(before, table)
    assert torch.equal(weights("output"), table)


@pytest.mark.parametrize("family", ["marian", "m2m100", "mbart", "madlad"])
def test_unchecked_weights_are_not_opened_until_one_is_read(tmp_path, family):
    folder = save(family, tmp_path).folder
    expected = open_checkpoint(folder).weights("output")
    moved = (folder / "model.safetensors").rename(tmp_path / "moved")
    checkpoint = open_checkpoint(folder, check_weights=False)
    with pytest.raises(LoadError, match=r"model\.safetensors is missing"):
        checkpoint.weights("output")
    moved.rename(folder / "model.safetensors")
    assert torch.equal(checkpoint.weights("output"), expected)


@pytest.mark.parametrize(
    "name", ["source.spm", "target.spm", "vocab.json", "tokenizer_config.json", "pytorch_model.bin"]
)
def test_a_file_that_is_cut_short_is_named(saved, name):
    as_bin(saved)
    path = saved.folder / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(LoadError, match=name):
        open_checkpoint(saved.folder)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("config.json", {"activation_function": "mish"}, "'mish' is not one of"),
        ("config.json", {"d_model": "big"}, "d_model must be"),
        ("config.json", {"decoder_layers": 3}, "lacks the weight"),
        ("vocab.json", {"extra": 9999}, "not from one model"),
        ("tokenizer_config.json", {"source_lang": "MARTIAN"}, "State its pairs"),
    ],
)
def test_files_that_disagree_are_explained(saved, name, changes, message):
    edit(saved.folder / name, **changes)
    with pytest.raises(LoadError, match=message):
        open_checkpoint(saved.folder)


def test_pairs_come_from_the_checkpoint_unless_they_are_stated(tmp_path):
    folder = save("marian, several targets", tmp_path).folder
    assert list(open_checkpoint(folder).prefixes) == [("en", "de"), ("en", "nl")]
    assert list(open_checkpoint(folder, ["fra:nld"]).prefixes) == [("fr", "nl")]
    with pytest.raises(LoadError, match="no token for the language 'sv'; it has de, nl"):
        open_checkpoint(folder, ["en:sv"])
    with pytest.raises(LoadError, match="as in 'de:en'"):
        open_checkpoint(folder, ["en-de"])


def test_models_names_for_languages_become_tags():
    codes = ["deu_Latn", "zho_Hant", "cmn_Hans", "arb_Arab", "srp_Cyrl", "pt_BR", "ROMANCE", "None"]
    expected = ["de", "zh-Hant", "zh-Hans", "ar", "sr-Cyrl", "pt-BR", None, None]
    assert list(map(standard_tag, codes)) == expected


def test_only_what_is_read_is_downloaded_and_only_once(saved, tmp_path):
    as_bin(saved)
    shutil.copy(saved.folder / "pytorch_model.bin", saved.folder / "tf_model.h5")
    program = f"from dragoman.catalog.hub import resolve; resolve({NAME!r})"
    with hub_serving({NAME: saved.folder}) as hub:
        variables = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-c", program], env=variables, check=True)
    wanted = "config.json tokenizer_config.json vocab.json source.spm target.spm pytorch_model.bin"
    assert [file for _, file in hub.downloads] == wanted.split()
    subprocess.run([sys.executable, "-c", program], env=variables, check=True)  # the hub is gone
