"""A project that is kept in step by a function in place of a model."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from dragoman.documents.languages import Progress
from dragoman.options import TranslateOptions
from dragoman.results import FileReport, Translation
from dragoman.sync.project import Project
from dragoman.sync.project_file import PROJECT_NAME, read_project
from dragoman.sync.record import Record


def write_project(folder: Path, source: str, output: str, targets: Sequence[str]) -> Project:
    files = [{"source": source, "output": output}]
    content = {"version": 1, "source": "en", "targets": targets, "files": files}
    (folder / PROJECT_NAME).write_text(json.dumps(content))  # JSON is YAML too
    return read_project(folder / PROJECT_NAME)


def sync(project: Project) -> list[FileReport]:
    with Record(project.record_path) as record:
        tasks = project.plan(record).tasks
        return [project.pair(task, record).update(_translate) for task in tasks]


def _translate(texts: Sequence[str], keywords: TranslateOptions, _: Progress) -> list[Translation]:
    """A translation is its source with the target before it, so a stale one can be told."""
    return [
        Translation(
            text=re.sub(r"^\s*", rf"\g<0>({keywords['target']}) ", text),
            source="en",
            target=keywords["target"],
            model="stand-in",
            score=-0.5,
            log_prob=-5,
            length=10,
            finish_reason="eos",
        )
        for text in texts
    ]
