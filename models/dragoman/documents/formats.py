"""Which module reads which file. A format is a module with `extract` in it, and a line here."""

import importlib
import io
import re
from pathlib import Path
from typing import NamedTuple

from dragoman.documents.unit import Extract
from dragoman.errors import InvalidFile
from dragoman.io.encoding import as_text


class FileFormat(NamedTuple):
    module: str  # within this package; imported when a file needs it
    function: str = "extract"
    is_archive: bool = False
    is_locale: bool = False  # a second run keeps the translations in its output
    is_bilingual: bool = False  # it keeps the source text, so it may be translated in place

    def load(self) -> Extract:
        module = importlib.import_module(f"{__package__}.{self.module}")
        extract: Extract = getattr(module, self.function)
        return extract


def _named(extensions: str, file_format: FileFormat) -> dict[str, FileFormat]:
    return {f".{extension}": file_format for extension in extensions.split()}


_OPEN_DOCUMENT = "opendocument.document"
FORMATS = {
    **_named("docx docm dotx dotm", FileFormat("office.docx", is_archive=True)),
    **_named("pptx pptm potx ppsx", FileFormat("office.pptx", is_archive=True)),
    **_named("xlsx xlsm xltx", FileFormat("office.xlsx", is_archive=True)),
    **_named("odt ott", FileFormat(_OPEN_DOCUMENT, "extract_text", is_archive=True)),
    **_named("odp otp", FileFormat(_OPEN_DOCUMENT, "extract_presentation", is_archive=True)),
    **_named("ods ots", FileFormat(_OPEN_DOCUMENT, "extract_spreadsheet", is_archive=True)),
    **_named("epub", FileFormat("epub.book", is_archive=True)),
    **_named("po pot", FileFormat("locales.po", is_locale=True, is_bilingual=True)),
    **_named("xlf xliff", FileFormat("locales.xliff", is_locale=True, is_bilingual=True)),
    **_named("json arb", FileFormat("locales.json_locale", is_locale=True)),
    **_named("yaml yml", FileFormat("locales.yaml_locale", is_locale=True)),
    **_named("xml", FileFormat("locales.android", is_locale=True)),
    **_named("properties", FileFormat("locales.properties", is_locale=True)),
    **_named("srt", FileFormat("subtitles.srt")),
    **_named("vtt", FileFormat("subtitles.vtt")),
}
# What to save each as.
REFUSED = {".pdf": "docx", ".doc": "docx", ".ppt": "pptx", ".pps": "pptx", ".xls": "xlsx"}
_XML_HEAD_CHARACTERS = 1 << 16  # room for a licence before the root element


def format_of(path: Path, content: bytes | None = None) -> FileFormat | None:
    """None for a plain file, as XML is unless it holds Android's resources.

    If `content` is given, `path` is only a name.
    """
    extension = path.suffix.lower()
    if extension in REFUSED:
        kind = "PDF" if extension == ".pdf" else f"the old binary format {extension}"
        raise InvalidFile(f"{kind} cannot be translated; convert the file to {REFUSED[extension]}")
    if extension == ".xml" and path.name != "strings.xml" and not _holds_resources(path, content):
        return None
    return FORMATS.get(extension)


def _holds_resources(path: Path, content: bytes | None) -> bool:
    if content is None and not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") if content is None else io.BufferedReader(io.BytesIO(content)) as file:
        try:
            head = as_text(file).read(_XML_HEAD_CHARACTERS)
        except UnicodeError:  # the reader of plain files names the fault
            return False
    return (
        re.match(r"(?s)(?>\s|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE )?resources[\s>]", head) is not None
    )
