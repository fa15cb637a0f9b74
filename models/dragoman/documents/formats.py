"""Which module reads which file. A format is a module with `extract` in it, and a line here."""

import importlib
import re
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from dragoman.documents.keyed_units import KeyedDocument, first_extraction
from dragoman.documents.plain import PLAIN_FORMATS
from dragoman.documents.unit import Extract, FileRequest
from dragoman.errors import InvalidFile, brief
from dragoman.io.encoding import as_text, open_bytes


class FileFormat(NamedTuple):
    module: str  # within this package; imported when a file needs it
    function: str = "extract"
    is_archive: bool = False
    is_locale: bool = False  # its module has `read`, which gives a `KeyedDocument`, instead
    is_bilingual: bool = False  # it keeps the source text, so it may be translated in place

    def load(self) -> Extract:
        if self.is_locale:
            return lambda data, request: first_extraction(self.read_keyed(data, request))
        extract: Extract = getattr(self._imported(), self.function)
        return extract

    def read_keyed(self, data: bytes, request: FileRequest) -> KeyedDocument:
        document: KeyedDocument = self._imported().read(data, request)
        return document

    def _imported(self) -> ModuleType:
        return importlib.import_module(f"{__package__}.{self.module}")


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
# Formats that are often brought and are not read, with what to save each as.
SAVE_AS = {
    **dict.fromkeys((".pdf", ".doc", ".dot", ".rtf", ".pages", ".wpd"), "docx"),
    **dict.fromkeys((".ppt", ".pps", ".key"), "pptx"),
    **dict.fromkeys((".xls", ".xlsb", ".csv", ".tsv", ".numbers"), "xlsx"),
    **dict.fromkeys((".strings", ".xcstrings", ".resx", ".ts"), "XLIFF"),
    **dict.fromkeys((".ass", ".ssa", ".sub"), "srt"),
    **dict.fromkeys((".rst", ".adoc", ".tex"), "Markdown"),
    **dict.fromkeys((".eml", ".msg"), "HTML"),
    **dict.fromkeys((".mobi", ".azw3"), "EPUB"),
}
_XML_HEAD_CHARACTERS = 1 << 16  # room for a licence before the root element


def format_of(path: Path, content: bytes | None = None) -> FileFormat | None:
    """None for plain text, HTML or Markdown. If `content` is given, `path` is only a name.

    Any other file is refused, since translating it as prose would wreck its syntax.
    """
    extension = path.suffix.lower()
    if extension in PLAIN_FORMATS:
        return None
    if extension == ".xml" and path.name != "strings.xml" and not _holds_resources(path, content):
        raise InvalidFile(
            "XML other than Android's resources cannot be translated by its name; give it the"
            " extension .xlf if it is XLIFF, or use --format html to translate all of its text"
        )
    if extension in FORMATS:
        return FORMATS[extension]
    if content is None and (path.is_fifo() or path.is_char_device()):  # as standard input is
        return None
    if extension in SAVE_AS:
        raise InvalidFile(
            f"{extension} files cannot be translated; convert the file to {SAVE_AS[extension]}"
        )
    cause = f"{brief(extension)} is not a known format" if extension else "it has no extension"
    raise InvalidFile(f"{cause}; if it is plain prose, name it .txt or use --format text")


def has_known_format(path: Path) -> bool:
    try:
        format_of(path)
    except InvalidFile:
        return False
    return True


def _holds_resources(path: Path, content: bytes | None) -> bool:
    if content is None and not path.is_file():  # a pipe can be read only once
        return False
    with path.open("rb") if content is None else open_bytes(content) as file:
        try:
            head = as_text(file).read(_XML_HEAD_CHARACTERS)
        except UnicodeError:
            return False
    return (
        re.match(r"(?s)(?>\s|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE )?resources[\s>]", head) is not None
    )
