"""Writes a document's result, and checks beforehand that doing so will lose nothing."""

import errno
import os
import tempfile
from pathlib import Path

from dragoman.documents.formats import format_of
from dragoman.documents.reading import check_output_name, naming_file, read_earlier_output
from dragoman.errors import InvalidFile
from dragoman.io.replacing import replacing
from dragoman.options import TranslateOptions


def check_output(path: Path, output: Path, options: TranslateOptions, overwrite: bool) -> None:
    path.stat()
    with naming_file(path):
        if file_format := None if "format" in options else format_of(path):
            check_output_name(path, output, file_format)
            has_translations = read_earlier_output(path, output, file_format) is not None
            if has_translations and not overwrite and not output.samefile(path):
                raise InvalidFile(
                    f"the translations in {output} would be lost; translate_file keeps them, and"
                    " overwrite=True replaces them"
                )
    if output.is_dir():
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(output))
    if output.is_file() or not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=output.resolve().parent).close()


def write_output(output: Path, content: bytes) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as file:
        file.write(content)
