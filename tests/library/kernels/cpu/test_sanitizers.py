"""The ops' tests again, on a build with the address and undefined-behaviour sanitizers."""

import os
import shutil
import subprocess
import sys

import pytest

from support.kernels import VARIANTS
from support.programs import program
from support.running import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not VARIANTS, reason="no C kernels run here")]

DOT = "return (ivec)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)activations, (__m256i)weights);"
EMULATED_DOT = """
    __m256i a = (__m256i)activations, w = (__m256i)weights;
    __m256i low = _mm256_srai_epi16(_mm256_slli_epi16(w, 8), 8), high = _mm256_srai_epi16(w, 8);
    return sums + (ivec)_mm256_madd_epi16(a & _mm256_set1_epi16(255), low)
                + (ivec)_mm256_madd_epi16(_mm256_srli_epi16(a, 8), high);
"""
CHANGES = [
    # AVX-VNNI's one instruction is emulated, so that its build is tested on any CPU.
    ("csrc/avx_vnni.c", DOT, EMULATED_DOT),
    ("csrc/avx_vnni.c", ",avxvnni", ""),
    ("csrc/dispatch.c", '__builtin_cpu_supports("avxvnni")', "1"),
    # Only memory from malloc has guard zones around it.
    ("memory.py", "np.frombuffer(block, np.uint8)[:size]", "np.empty(size, np.uint8)"),
    ("memory.py", "np.frombuffer(_mapped(size), np.uint8)[:size]", "np.empty(size, np.uint8)"),
    ("packing.py", "_ARENA_BYTES = 32 << 20", "_ARENA_BYTES = 0"),
]


def test_the_ops_pass_under_the_sanitizers(tmp_path):
    ignored = shutil.ignore_patterns("*.so", "__pycache__")
    kernels = shutil.copytree(ROOT / "models/dragoman", tmp_path / "dragoman", ignore=ignored)
    kernels /= "kernels/cpu"
    for name, old, new in CHANGES:
        text = (kernels / name).read_text()
        assert old in text
        (kernels / name).write_text(text.replace(old, new))
    flags = "-shared -fPIC -O1 -std=gnu11 -ffp-contract=off -pthread -fno-sanitize-recover=all"
    command = [
        program("gcc"),
        *flags.split(),
        "-fsanitize=address,undefined",
        *kernels.glob("csrc/*.c"),
    ]
    subprocess.run([*command, "-o", kernels / "_compiled.so", "-lm"], check=True)
    runtimes = [
        subprocess.check_output([program("gcc"), f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so.6")
    ]
    variables = {
        "PYTHONPATH": str(tmp_path),
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": "detect_leaks=0",  # Python's own, at exit
    }
    script = (
        "import sys, pytest, dragoman\n"
        f"assert dragoman.__file__.startswith({str(tmp_path)!r})\n"
        "tests = 'tests/library/kernels/cpu/test_ops.py'\n"
        "sys.exit(pytest.main(['-qsx', '-m', 'not slow', '-p', 'no:schemathesis', tests]))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, env=os.environ | variables, check=True)


def test_the_pool_orders_memory_by_the_rules_of_c(tmp_path):
    """x86-64 keeps an order that Arm does not, so a plain run there would prove nothing."""
    sources, driver = ROOT / "models/dragoman/kernels/cpu/csrc", tmp_path / "driver"
    files = [sources / "pool.c", ROOT / "tests/support/pool_driver.c"]
    flags = ["-O1", "-g", "-pthread", "-fsanitize=thread", "-I", sources]
    subprocess.run([program("gcc"), *flags, *files, "-o", driver], check=True)
    # GCC 12's sanitizer cannot start where addresses are randomised as widely as on recent Linux.
    fixed = [program("setarch"), "--addr-no-randomize"]
    may_fix = subprocess.run([*fixed, "true"], capture_output=True).returncode == 0
    subprocess.run([*fixed, driver] if may_fix else [driver], check=True, timeout=120)
