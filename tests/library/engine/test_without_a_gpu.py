"""What can be shown of the GPU's path with no card, beyond tests/gpu."""

import gc
import inspect
import os
import re
import subprocess
import sys
import weakref
from pathlib import Path
from unittest import mock

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

import support.card

# isort: split
from dragoman import Translator
from dragoman.engine.card import rehearsal
from dragoman.engine.card.card import Card
from dragoman.engine.card.graphs import bucket_for
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.sizing import budget_for
from dragoman.kernels.choose import KernelChoice, choose_kernels
from dragoman.kernels.cuda import layers, search, selection, tables
from dragoman.kernels.cuda.capture import GraphRecorder
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.kernels.torch_kernels import PaddedOutput, TorchKernels
from dragoman.loaders.families import open_checkpoint
from dragoman.nn.transformer import Transformer
from dragoman.options import Beam, Greedy, Options, Sampling
from dragoman.options.runtime import RuntimeOptions
from dragoman_serve.launch.ray_cluster import _users_folders
from loadtests.gpu.bare_engine import CAPTIONS, BareEngine
from support.families import save
from support.firefox import save_firefox
from support.running import ROOT
from support.sentences import GERMAN
from support.tiny_t5 import save_tiny_t5

pytestmark = pytest.mark.skipif(support.card.ON_A_CARD, reason="tests/gpu covers a real card")
SOURCES = [[5, 9, 7], [11, 8]]
SHORT = Options(strategy=Greedy(), max_tokens=2)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_tiny_t5(tmp_path_factory.mktemp("t5"))


@pytest.fixture
def unrehearsed(monkeypatch):
    monkeypatch.setattr(rehearsal, "rehearse", lambda *_: None)


def load(folder=CAPTIONS, **options):
    how = {"device": "cpu", "precision": "float32", "kernels": "torch", "batch_rows": 64}
    return BareEngine.load(folder, **how, **options)


def tokens_of(bare, sources=SOURCES, options=SHORT):
    return [found.tokens() for found in bare.translate(sources, options)]


@pytest.mark.slow
def test_every_kernel_compiles_for_turing_ampere_and_hopper(tmp_path):
    paths = os.pathsep.join(sys.path)
    variables = {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path), "PYTHONPATH": paths}
    command = [sys.executable, "-m", "support.no_card", "75", "80", "90"]
    compiled = subprocess.check_output(command, env=os.environ | variables, text=True)
    kernels = {
        name
        for module in (layers, search, selection)
        for name, value in vars(module).items()
        if hasattr(value, "fn") and name[0] != "_" and name != "whole"
    }
    assert set(compiled.splitlines()) == {f"{card} {k}" for card in (75, 80, 90) for k in kernels}


@pytest.mark.slow
def test_the_translator_gives_the_same_on_the_fast_path(monkeypatch):
    """With tags, which alignments place, and a term, whose search runs on the host."""

    def translations(kernels):
        choice = KernelChoice(kernels, "float32", "")
        monkeypatch.setattr("dragoman.runtime.model_loader.choose_kernels", lambda *_, **__: choice)
        with Translator.load(CAPTIONS, device="cpu", vet_models=False, batch_rows=32) as translator:
            found = [
                *translator.translate([GERMAN[0]]),
                *translator.translate(["Ein <b>Hund</b> läuft."], format="html", strategy=Greedy()),
                *translator.translate(["Ein Hund läuft."], glossary={"Hund": "poodle"}),
            ]
            assert translator.info.kernels == kernels.name
        return [each.text for each in found]

    fast = translations(TritonKernels())
    assert fast == translations(TorchKernels())
    assert "dog</b>" in fast[1] and "poodle" in fast[2]


@pytest.mark.parametrize("family", ["marian", "t5 v1.1", "firefox"])
def test_the_captured_work_reads_nothing_on_the_host(family, tmp_path):
    # A fake tensor has no data, so reading one, or a shape that depends on one, raises.
    if family == "firefox":
        checkpoint = open_checkpoint(save_firefox(tmp_path))
    else:
        saved = save(family, tmp_path)
        checkpoint = open_checkpoint(saved.folder, saved.pairs)
    model = Transformer(checkpoint.config, checkpoint.weights, TritonKernels("cpu", torch.bfloat16))
    card = Card(model, BatchBudget(rows=200, slots=50, encoder_tokens=64), 0, [3])
    mode = FakeTensorMode(allow_non_fake_inputs=True)
    for name, value in vars(card).items():
        if torch.is_tensor(value):
            setattr(card, name, mode.from_tensor(value))
    with mode, mock.patch.object(type(layers.attend), "run"):
        card._encode(64, model)
        card._step(200, model)
        with pytest.raises(RuntimeError, match="_local_scalar_dense"):  # so the check can fail
            card._encode(64, model.with_kernels(TorchKernels("cpu", torch.bfloat16)))


class Spoiled:
    """A kernel, after which one of its arguments is changed."""

    def __init__(self, kernel, argument, change):
        self.kernel, self.place, self.change = kernel, kernel.arg_names.index(argument), change

    def __getitem__(self, grid):
        def launch(*arguments, **options):
            self.kernel[grid](*arguments, **options)
            if arguments[self.place] is not None:
                self.change(arguments[self.place])

        return launch


def nudge(tensor):
    tensor.mul_(1.002)


WRONG_KERNELS = [
    (layers, "embed", "out", nudge),
    (layers, "add_and_normalize", "out", nudge),
    (layers, "add_and_normalize", "sum_out", nudge),
    (layers, "store", "cache", nudge),
    (layers, "attend", "out", nudge),
    (layers, "align", "out", nudge),
    (selection, "summarize", "sums", nudge),
    (selection, "pick", "tokens_out", lambda tokens: tokens.bitwise_xor_(1)),
    (selection, "sample", "nodes", lambda nodes: nodes[:, tables.UNIFORM.value].mul_(0.5)),
    (search, "begin", "heirs", lambda heirs: heirs.bitwise_or_(1)),
    (search, "begin", "heirs", lambda heirs: heirs.copy_(heirs ^ (heirs ^ heirs >> 1) % 2 * 3)),
    (search, "advance", "nodes", lambda nodes: nudge(nodes[:, tables.TOTAL.value])),
    (search, "collect", "alignments_out", nudge),
]


@pytest.mark.parametrize(
    ("module", "name", "argument", "change"),
    [
        pytest.param(*each, id=" ".join(each[1:3]), marks=[pytest.mark.slow] * (each[0] != layers))
        for each in WRONG_KERNELS
    ],
)
def test_a_slightly_wrong_kernel_is_given_up_at_the_start(
    tiny, monkeypatch, module, name, argument, change
):
    monkeypatch.setattr(module, name, Spoiled(getattr(module, name), argument, change))
    bare = load(tiny, interpreted=True)
    assert "Disagreement" in bare.fallback
    assert tokens_of(bare) == tokens_of(load(tiny))


def test_a_triton_that_cannot_be_imported_is_given_up_at_the_start(tiny, monkeypatch):
    monkeypatch.setitem(sys.modules, "dragoman.engine.card.card", None)
    bare = load(tiny, interpreted=True)
    assert "ModuleNotFoundError" in bare.fallback
    assert tokens_of(bare) == tokens_of(load(tiny))


@pytest.mark.parametrize("fault", ["a slightly wrong result", "no result", "no capture"])
@pytest.mark.parametrize("kind", ["encode", "step"])
@pytest.mark.slow
def test_a_graph_that_fails_late_is_given_up_and_no_sentence_is_lost(
    tiny, unrehearsed, monkeypatch, caplog, kind, fault
):
    def run(bare):
        sentences = bare.submit(SOURCES[:1], Options(strategy=Sampling(seed=1), max_tokens=9))
        bare.engine.step()
        assert bare.fallback is None
        is_faulty.append(True)
        sentences += bare.submit([list(range(2, 42))], Options(strategy=Beam(2), max_tokens=3))
        bare.finish()
        return [sentence.search.results()[0].tokens() for sentence in sentences]

    def capture(_, work):
        if not is_faulty or work.func.__name__ != f"_{kind}":
            return work
        if fault == "no capture":
            raise torch.AcceleratorError("operation not permitted when stream is capturing")
        card = work.func.__self__
        written = card._cache[-1] if kind == "encode" else card._states
        return (lambda: None) if fault == "no result" else lambda: (work(), nudge(written))

    is_faulty = []
    expected = run(load(tiny))
    is_faulty.clear()
    monkeypatch.setattr(GraphRecorder, "capture", capture)
    bare = load(tiny, interpreted=True)
    card = weakref.ref(bare.engine._runner._card)
    assert run(bare) == expected
    assert f"failed in {kind}" in bare.fallback and bare.fallback in caplog.text
    assert ("AcceleratorError" if fault == "no capture" else "Disagreement") in bare.fallback
    caplog.clear()
    gc.collect()
    assert card() is None


def test_torch_has_the_private_functions_that_a_capture_calls():
    declared = Path(torch.__file__).with_name("_C").joinpath("__init__.pyi").read_text()
    called = re.findall(r"torch\._C\.(\w+)", inspect.getsource(inspect.getmodule(GraphRecorder)))
    assert called and all(f"def {name}(" in declared for name in called)


@pytest.mark.slow
def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(tiny, unrehearsed, monkeypatch):
    bare, step = load(tiny, interpreted=True), Card._step
    options = Options(strategy=Beam(17), max_tokens=1)

    def short_of_memory(self, size, model):
        if size > 32:
            raise torch.OutOfMemoryError
        step(self, size, model)

    monkeypatch.setattr(Card, "_step", short_of_memory)
    assert tokens_of(bare, options=options) == tokens_of(load(tiny), options=options)
    assert bare.engine.scheduler.budget.rows == 32 and bare.fallback is None


def test_a_lost_device_ends_the_engine(tiny, unrehearsed, monkeypatch):
    bare = load(tiny, interpreted=True)
    monkeypatch.setattr(Card, "results", mock.Mock(side_effect=torch.AcceleratorError("lost")))
    with pytest.raises(torch.AcceleratorError):
        tokens_of(bare)


def test_the_gpu_tests_need_none_of_the_other_libraries():
    absent = "ray pydantic langcodes sentencex py3langid pyromark sacrebleu pytest httpx fastapi"
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))\n"
        "import test_search_rule, test_fast_path as tests, loadtests.gpu.__main__\n"
        "tests.load().finish()"
    )
    paths = os.pathsep.join(["models", ".", "tests", "tests/gpu"])
    variables = os.environ | {"PYTHONPATH": paths}
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=variables, check=True)


def test_a_bucket_holds_its_rows_with_little_to_spare():
    sizes = {count: bucket_for(count, 1000) for count in range(1, 1001)}
    assert all(n <= size <= (1.5 if n > 32 else 2) * n for n, size in sizes.items())
    assert len(set(sizes.values())) == 16 and sizes[1000] == 1000


def test_a_padded_output_layer_has_the_same_logits():
    weight, bias, x, kernels = (
        torch.randn(70, 8),
        torch.randn(70),
        torch.randn(3, 8),
        TorchKernels(),
    )
    with mock.patch.object(kernels, "place", lambda tensor: tensor):
        kernels.device = torch.device("cuda")
        packed = kernels.pack_output(weight)
    assert isinstance(packed, PaddedOutput) and len(packed.weight) == 128
    logits = kernels.output_layer(packed, bias, None).logits(x)
    torch.testing.assert_close(logits, x @ weight.T + bias)


def test_rays_processes_find_the_kernels_that_triton_compiled(tmp_path):
    def cache_folder(variables):
        program = "from triton import knobs; print(knobs.cache.dir)"
        return subprocess.check_output([sys.executable, "-c", program], env=os.environ | variables)

    assert cache_folder({"HOME": str(tmp_path)} | _users_folders()) == cache_folder({})


def test_bad_lengths_and_ids_never_reach_the_device():
    bare = load()
    for source in ([5] * 512, [10**6], [-1]):
        with pytest.raises(ValueError, match=r"lengths|vocabulary"):
            bare.submit([source], Options())
    assert bare.engine.idle


def test_precision_follows_the_family_and_the_cache_the_share(monkeypatch):
    model = load().engine.model
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    for card, overflows, precision in [
        (9, False, "float16"),
        (9, True, "bfloat16"),
        (7, True, "float32"),
    ]:
        monkeypatch.setattr(torch.cuda, "get_device_capability", mock.Mock(return_value=(card, 0)))
        choice = choose_kernels(RuntimeOptions(), overflows_float16=overflows)
        assert (choice.precision, str(choice.kernels.device)) == (precision, "cuda:1")
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda card: (10**9, 10**9))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda card: 10**8)
    model.kernels.device = torch.device("cuda")
    sizes = [
        budget_for(model, RuntimeOptions(gpu_share=s)).slots * model.slot_bytes for s in (0.5, 0.3)
    ]
    assert sizes == pytest.approx([2e8, 1e8], rel=1e-3)
