import functools

import pytest
import torch

from support.arm import PROCESSORS, build_runner, emulating
from support.kernels import VARIANTS
from support.x86 import BUILDS, emulating_x86

# The two AVX-512 builds share most of their code, so the quick tests take only one.
_SLOWER_TWIN = "avx512-vnni" if "avx512-vbmi" in VARIANTS else None
NATIVE = [
    pytest.param(name, marks=[pytest.mark.slow] * (name == _SLOWER_TWIN)) for name in VARIANTS
]
EMULATED = [
    pytest.param(name, marks=pytest.mark.slow)
    for name in (*PROCESSORS, *BUILDS)
    if name not in VARIANTS
]


@pytest.fixture(scope="session")
def arm_runner(tmp_path_factory):
    return build_runner(tmp_path_factory.mktemp("arm"))


@pytest.fixture(scope="module", params=[*NATIVE, *EMULATED])
def variant(request, tmp_path_factory):
    """The name of each build. Those that this machine cannot run are emulated, Arm's by qemu."""
    if (name := request.param) in VARIANTS:
        yield name
    elif name in BUILDS:
        with emulating_x86(name, tmp_path_factory.mktemp(name)):
            yield name
    else:
        with emulating(request.getfixturevalue("arm_runner"), PROCESSORS[name]):
            yield name


@pytest.fixture(autouse=True)
def _fewer_examples_for_slow_builds(request, monkeypatch):
    """A third of a property's examples, picked by their seed so that a failure can be replayed."""
    handle = getattr(request.function, "hypothesis", None)
    if handle and request.node.get_closest_marker("slow"):
        test = handle.inner_test

        @functools.wraps(test)
        def sometimes(*args, **kwargs):
            if torch.initial_seed() % 3 == 0:
                test(*args, **kwargs)

        monkeypatch.setattr(handle, "inner_test", sometimes)
