"""Takes a file through its format, with a function in place of a model."""

import re

from dragoman.documents.formats import FORMATS
from dragoman.documents.unit import FileRequest
from dragoman.results import Translation
from dragoman.sync.file_pair import translate_file
from dragoman.sync.table import Table

_WORD_OR_MARKUP = re.compile(r"<[^>]*>|&#?\w+;|%[\d$.]*\w|%\(\w+\)\w|\{[^{}]*\}+|(\w+)")


def unchanged(text):
    return text


def shouted(text):
    """Words in capitals. Tags, entities and the commonest placeholders stay."""
    return _WORD_OR_MARKUP.sub(lambda found: found[0].upper() if found[1] else found[0], text)


def through_format(extension, data, translate=shouted, *, target="de", **request):
    """Returns the new file, and the extraction with its units and warnings."""
    file_format, asked = FORMATS[extension], FileRequest(target=target, **request)
    if asked.earlier_output is None:
        extraction = file_format.load()(data, asked)
    else:  # of which there is no record
        table = Table(document := file_format.read_keyed(data, asked), {}, may_copy=False)
        table.decide()
        extraction = document.extraction()
        extraction.kept = table.counts()[1]
    for unit in extraction.units:
        unit.translation = translate(unit.text)
    return extraction.merge(), extraction


def shouting(texts, keywords, progress):
    """In place of a translator, for `translate_file`."""
    scores = {"score": 0, "log_prob": 0, "length": 1, "finish_reason": "eos"}
    return [
        Translation(text=shouted(t), source="en", target="de", model="m", **scores) for t in texts
    ]


def through_file(path, content, translate=shouting, encoding=None, **keywords):
    """Returns the output's bytes, and the report."""
    path.write_bytes(content)
    output = path.with_stem("output")
    report = translate_file(
        translate, path, output, {"target": "de", **keywords}, encoding=encoding
    )
    return output.read_bytes(), report
