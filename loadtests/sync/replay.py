"""Syncs a program's releases in turn, with its own translators' German as people's corrections.

The files are read and corrected with `json` and Babel, and not with Dragoman's readers. A text that
no person wrote must equal that of a run from nothing, or else it is stale.
"""

import json
import random
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from babel.messages.pofile import read_po, write_po

from dragoman.sync.project import Project, Task
from dragoman.sync.record import Record
from loadtests.sync.stand_in import sync, write_project

_CORRECTED_SHARE = 0.2  # of the strings, after each release
_COLUMNS = (
    *("Strings", "New", "Changed", "Gone", "Translated", "Corrections kept", "Set aside"),
    *("Lost", "Stale", "Missed by the check", "Listed afterwards", "Files rewritten"),
)
_FAULTS = ("Lost", "Stale", "Missed by the check", "Files rewritten")
_Key = tuple[str, ...]


class _Correction(NamedTuple):
    source: str
    text: str


def _leaves(node: Any, key: _Key = ()) -> Iterator[tuple[_Key, Any]]:
    for name, value in node.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*key, name))
        elif isinstance(value, str):
            yield (*key, name), node


def _read(path: Path, is_source: bool = False) -> dict[_Key, str]:
    """Of a plural in PO, only the first form."""
    if not path.is_file():
        return {}
    if path.suffix == ".json":
        return {key: node[key[-1]] for key, node in _leaves(json.loads(path.read_bytes()))}
    with path.open("rb") as file:
        messages = [each for each in read_po(file) if each.id]
    return {
        (each.context or "", _first(each.id)): _first(each.id if is_source else each.string)
        for each in messages
    }


def _first(text: str | Sequence[str] | None) -> str:
    return text if isinstance(text, str) else text[0] if text else ""


def _correct(path: Path, texts: Mapping[_Key, str]) -> None:
    """The whole file is written anew, as a translator's tool would."""
    if path.suffix == ".json":
        for key, node in _leaves(tree := json.loads(path.read_bytes())):
            node[key[-1]] = texts.get(key, node[key[-1]])
        path.write_text(json.dumps(tree, indent=4, ensure_ascii=False))
        return
    with path.open("rb") as file:
        catalog = read_po(file)
    for each in catalog:
        if text := texts.get((each.context or "", _first(each.id))):
            each.string = (text, *each.string[1:]) if isinstance(each.string, tuple) else text
            each.flags.discard("fuzzy")
    with path.open("wb") as file:
        write_po(file, catalog)


def _tasks(project: Project) -> dict[Path, Task]:
    """By the output's path within the project."""
    tasks = project.plan(Record(project.record_path)).tasks
    return {task.output.relative_to(project.root): task for task in tasks}


def _check_out(release: Path, folder: Path, source: str, output: str) -> Project:
    folder.mkdir(exist_ok=True)
    for path in folder.glob(source):
        path.unlink()
    for path in release.glob(source):
        (copy := folder / path.relative_to(release)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return write_project(folder, source, output, ["de"])


def _findings(project: Project) -> dict[Path, int]:
    record = Record(project.record_path)
    return {name: len(project.pair(task, record).check()) for name, task in _tasks(project).items()}


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class _Replay:
    def __init__(self) -> None:
        self._chance = random.Random(1)
        self._sources: dict[Path, dict[_Key, str]] = {}
        self._corrections: dict[Path, dict[_Key, _Correction]] = {}  # that the outputs hold
        self._written: set[_Correction] = set()  # ever

    def step(self, release: Path, project: Project, fresh: Project) -> Counter[str]:
        counts = Counter[str]()
        listed = _findings(project)
        counts["Translated"] = sum(report.units for report in sync(project))
        counts["Listed afterwards"] = sum(_findings(project).values())
        before = _contents(project.root)
        sync(project)
        counts["Files rewritten"] = len(_contents(project.root).items() - before.items())
        sync(fresh)
        record = project.record_path.read_text()
        for name, task in _tasks(project).items():
            old, new = self._sources.get(name, {}), _read(task.source, is_source=True)
            self._sources[name] = new
            added, gone = len(new.keys() - old.keys()), len(old.keys() - new.keys())
            changed = sum(new[key] != old[key] for key in new.keys() & old.keys())
            counts.update(Strings=len(new), New=added, Changed=changed, Gone=gone)
            if task.output.exists() and old:  # a missing file is listed once, as a whole
                counts["Missed by the check"] += max(0, added + changed - listed[name])
            output, expected = _read(task.output), _read(fresh.root / name)
            counts.update(self._fates(name, output, record))
            counts["Stale"] += sum(
                output.get(key) != expected.get(key)
                and (new.get(key), output.get(key)) not in self._written
                for key in output.keys() | expected.keys()
            )
            self._correct_some(name, task.output, _read(release / name), expected)
        return counts

    def _fates(self, name: Path, output: Mapping[_Key, str], record: str) -> Iterator[str]:
        corrections = self._corrections.setdefault(name, {})
        for key, (source, text) in list(corrections.items()):
            if self._sources[name].get(key) == source:
                yield "Corrections kept" if output.get(key) == text else "Lost"
                continue
            del corrections[key]
            is_recorded = json.dumps(text, ensure_ascii=False) in record
            yield "Set aside" if is_recorded or text in output.values() else "Lost"

    def _correct_some(
        self, name: Path, output: Path, german: Mapping[_Key, str], machine: Mapping[_Key, str]
    ) -> None:
        texts = {}
        for key, source in self._sources[name].items():
            is_new = german.get(key) not in (None, "", source) and machine.get(key) != source
            is_new &= key not in self._corrections[name]
            if is_new and self._chance.random() < _CORRECTED_SHARE:
                texts[key] = german[key]
                self._corrections[name][key] = _Correction(source, german[key])
        self._written.update(self._corrections[name].values())
        if texts:
            _correct(output, texts)


def replay(releases: Sequence[Path], source: str, output: str) -> int:
    """Returns the number of faults."""
    print(f"| Release | {' | '.join(_COLUMNS)} |\n{'|---' * (len(_COLUMNS) + 1)}|")
    history, faults = _Replay(), 0
    with tempfile.TemporaryDirectory() as folder:
        for number, release in enumerate(releases):
            project = _check_out(release, Path(folder, "project"), source, output)
            fresh = _check_out(release, Path(folder, str(number)), source, output)
            counts = history.step(release, project, fresh)
            if not counts["Strings"]:
                raise SystemExit(f"{release} has no strings in {source}")
            cells = " | ".join(f"{counts[each]:,}" for each in _COLUMNS)
            print(f"| {release.name} | {cells} |", flush=True)
            faults += sum(counts[each] for each in _FAULTS)
    return faults
