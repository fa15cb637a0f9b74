import json
import subprocess
import sys

import pytest
import torch

from dragoman import LoadError, Translator
from dragoman.kernels.choose import choose_kernels
from dragoman.kernels.cpu import bindings
from dragoman.options.runtime import RuntimeOptions


def test_the_library_loads_none_of_the_service(t5_folder):
    program = (
        "import sys, dragoman\n"
        "assert 'torch' not in sys.modules\n"
        "dragoman.Translator\n"
        "print(*{'ray', 'pydantic', 'prometheus_client', 'httpx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.fixture
def folder(t5_folder, tmp_path):
    for file in t5_folder.iterdir():
        (tmp_path / file.name).symlink_to(file)
    return tmp_path


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_or_cut_file_is_named(folder, name):
    with (folder / name).open("rb") as file:
        beginning = file.read(200)
    (folder / name).unlink()
    with pytest.raises(LoadError, match=f"{name} is missing"):
        Translator.load(folder)
    (folder / name).write_bytes(beginning)
    with pytest.raises(LoadError, match=name):
        Translator.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert"}, "'bert' is not supported"),
        ({"d_ff": 7}, "has shape"),
        ({"num_layers": 7}, "lacks the weight"),
        ({"task_specific_params": None}, "names no language pair"),
    ],
)
def test_a_config_that_does_not_fit_is_explained(folder, change, message):
    settings = json.loads((folder / "config.json").read_text()) | change
    (folder / "config.json").unlink()
    (folder / "config.json").write_text(json.dumps(settings))
    with pytest.raises(LoadError, match=message):
        Translator.load(folder)


def test_t5_refuses_float16_and_runs_in_bfloat16(t5_folder):
    with pytest.raises(LoadError, match="overflows in float16"):
        Translator.load(t5_folder, precision="float16")
    translator = Translator.load(t5_folder, precision="bfloat16")
    assert translator.translate("The house is small.", target="de")[0].text == "Das Haus ist klein."


def test_another_processor_gets_the_torch_path_and_the_reason(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    monkeypatch.setattr(bindings, "open_library", bindings.open_library.__wrapped__)
    kernels, precision, reason, _ = choose_kernels(RuntimeOptions(device="cpu"))
    assert (kernels.name, precision) == ("torch", "float32")
    assert "riscv64" in reason


def test_auto_takes_cuda_only_when_there_is_one(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_kernels(RuntimeOptions()).kernels.device.type == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_kernels(RuntimeOptions()).kernels.device.type == "cpu"
    with pytest.raises(LoadError, match="finds no GPU"):
        choose_kernels(RuntimeOptions(device="cuda"))


def test_a_card_that_is_too_old_for_torchs_build_is_named(monkeypatch, caplog):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_100", "compute_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (7, 0))
    with pytest.raises(LoadError, match=r"capability 7\.0, .* needs 7\.5 .*Turing"):
        choose_kernels(RuntimeOptions(device="cuda"))
    assert choose_kernels(RuntimeOptions()).kernels.device.type == "cpu"
    assert "Turing" in caplog.text
