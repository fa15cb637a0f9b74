"""Takes a file through its format, with a function in place of a model."""

import re

from dragoman.documents.file_translation import translate_file
from dragoman.documents.formats import FORMATS
from dragoman.documents.unit import FileRequest
from dragoman.results import Translation

_WORD_OR_MARKUP = re.compile(r"<[^>]*>|&#?\w+;|%[\d$.]*\w|%\(\w+\)\w|\{[^{}]*\}+|(\w+)")


def unchanged(text):
    return text


def shouted(text):
    """Words in capitals. Tags, entities and the commonest placeholders stay."""
    return _WORD_OR_MARKUP.sub(lambda found: found[0].upper() if found[1] else found[0], text)


def through_format(extension, data, translate=shouted, *, target="de", **request):
    """Returns the new file, and the extraction with its units and warnings."""
    extraction = FORMATS[extension].load()(data, FileRequest(target=target, **request))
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
