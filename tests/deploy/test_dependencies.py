"""pyproject.toml and constraints.txt against the code, whose tests have many more packages."""

import sys
import tomllib
from importlib.metadata import distributions, packages_distributions

import grimp
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from support.running import ROOT


def by_name(lines):
    return {canonicalize_name(each.name): each.specifier for each in map(Requirement, lines)}


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
RANGES = by_name(PROJECT["dependencies"])
PINS = by_name((ROOT / "constraints.txt").read_text().splitlines())


def test_every_package_that_the_code_imports_is_a_dependency():
    ours = ["dragoman", "dragoman_serve"]
    graph = grimp.build_graph(*ours, include_external_packages=True, cache_dir=None)
    imported = {name.split(".")[0] for name in graph.modules} - {*ours, *sys.stdlib_module_names}
    providers = packages_distributions()
    undeclared = {
        name
        for name in imported
        if not RANGES.keys() & map(canonicalize_name, providers.get(name, []))
    }
    assert undeclared == {"matplotlib", "triton"}  # the extra `plots`, and part of torch for CUDA


def test_no_dependency_is_open_to_its_next_major_release():
    assert [name for name, allowed in RANGES.items() if "9999" in allowed] == ["regex"]


def test_every_dependency_is_pinned_within_its_range():
    for name, allowed in RANGES.items():
        [pin] = PINS[name]
        assert pin.version in allowed, name


def test_every_pin_installs_on_the_oldest_python_that_we_accept():
    oldest = PROJECT["requires-python"].removeprefix(">=")
    needs = {
        name: SpecifierSet(each.metadata.get("Requires-Python", ""))
        for each in distributions()
        if (name := canonicalize_name(each.name)) in PINS and each.version in PINS[name]
    }
    assert needs
    assert [name for name, pythons in needs.items() if oldest not in pythons] == []
