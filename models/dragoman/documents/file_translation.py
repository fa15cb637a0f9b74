"""One file's way: extract its units, translate them in batches, merge them back, and report."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from dragoman.documents.formats import format_of
from dragoman.documents.languages import Progress, TranslateTexts, detect_source, target_tag
from dragoman.documents.plain import PLAIN_FORMATS, extract_plain
from dragoman.documents.reading import (
    check_content,
    check_output_name,
    naming_file,
    read_earlier_output,
    read_file,
)
from dragoman.documents.unit import WHOLE_FILE, FileRequest, Unit, has_letters, skipped
from dragoman.documents.warnings import placed_warnings, warnings_of
from dragoman.errors import InvalidField, InvalidFile
from dragoman.io.lines import BATCH_CHARACTERS, BATCH_TEXTS, with_composed_accents
from dragoman.io.replacing import replacing
from dragoman.options import Format, TranslateOptions
from dragoman.options.keywords import options_from_keywords
from dragoman.results import FileReport, FileWarning, WarningCode


def translate_file(
    translate: TranslateTexts,
    path: Path,
    output: Path,
    keywords: TranslateOptions,
    *,
    encoding: str | None = None,
    mark_for_review: bool = True,
    progress: Progress | None = None,
) -> FileReport:
    """The output is opened first, so that a path that cannot be written wastes no work."""
    with naming_file(path):
        job = FileTranslation(translate, path, output, keywords, encoding, mark_for_review)
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as file:
            content, report = job.run(progress or (lambda _: None))
            file.write(content)
    return report


class FileTranslation:
    def __init__(
        self,
        translate: TranslateTexts,
        path: Path,
        output: Path | None,
        keywords: TranslateOptions,
        encoding: str | None,
        mark_for_review: bool,
        content: bytes | None = None,
    ) -> None:
        """Reads the file, unless its `content` is given, when `path` is only a name.

        A `format` among the keywords makes it a plain file of that format.
        """
        self.characters = 0  # to be translated, once `run` has counted them
        self._translate = translate
        self._keywords: TranslateOptions = {"priority": "batch", **keywords}
        self._keywords["include"] = ["sentences"]  # which tell where each warning is
        if options_from_keywords(keywords).target_prefix:
            raise InvalidField("target_prefix is for one sentence, not a file", "target_prefix")
        file_format = None if "format" in keywords else format_of(path, content)
        data = read_file(path, file_format) if content is None else content
        check_content(data, file_format)
        self._target = target_tag(translate, keywords)
        self._is_plain = file_format is None
        self._read_output: Callable[[], bytes | None] = lambda: None
        self._earlier_output = None
        if file_format is None:
            self._keywords.setdefault("format", PLAIN_FORMATS.get(path.suffix.lower(), "text"))
            self._extraction = extract_plain(data, encoding, options_from_keywords(self._keywords))
            return
        if output is not None:
            check_output_name(path, output, file_format)
            self._read_output = partial(read_earlier_output, path, output, file_format)
            self._earlier_output = self._read_output()
        request = FileRequest(
            target=self._target,
            source=keywords.get("source") if self._has_source else None,
            encoding=encoding,
            earlier_output=self._earlier_output,
            mark_all_for_review=mark_for_review,
        )
        self._extraction = file_format.load()(data, request)
        if not self._has_source and self._extraction.source:
            self._keywords["source"] = self._extraction.source

    @property
    def _has_source(self) -> bool:
        return (self._keywords.get("source") or "auto").lower() != "auto"

    def run(self, progress: Progress) -> tuple[bytes, FileReport]:
        extraction = self._extraction
        for unit in extraction.units:
            unit.translation = unit.text
        units = [unit for unit in extraction.units if has_letters(unit.text)]
        own_warnings = self._settle_source(units)
        source = self._translate_units(units, progress)
        content = extraction.merge()
        if self._read_output() != self._earlier_output:  # a person may have saved a translation
            raise InvalidFile("its output was edited meanwhile, and was left alone; run again")
        translated = [unit for unit in units if unit.translation is not None]
        if not extraction.kept and all(unit.translation == unit.text for unit in translated):
            cause = "all of its text came back unchanged" if units else "no text was found in it"
            own_warnings.append(skipped(WHOLE_FILE, f"nothing was translated: {cause}"))
        return content, FileReport(
            source=source,
            target=self._target,
            units=len(translated),
            kept=extraction.kept,
            warnings=own_warnings + warnings_of(extraction),
        )

    def _settle_source(self, units: list[Unit]) -> list[FileWarning]:
        """A plain file's lines are detected one by one, as they are in a pipe."""
        if self._has_source or self._is_plain or not units:
            return []
        found = detect_source(self._translate, units, self._keywords)
        self._keywords["source"] = found.source
        if all(warning.code != WarningCode.LANGUAGE_UNSURE for warning in found.warnings):
            return []
        message = f"it was taken to be in {found.source!r}, but that is a guess; state its source"
        return [FileWarning(WarningCode.LANGUAGE_UNSURE, message, WHOLE_FILE)]

    def _translate_units(self, units: list[Unit], progress: Progress) -> str | None:
        """Returns the source's language. A text that occurs many times is translated once."""
        alike: dict[Format, dict[str, list[Unit]]] = {}
        for unit in units:
            text_format = self._keywords.get("format", unit.format)
            alike.setdefault(text_format, {}).setdefault(unit.text, []).append(unit)
        self.characters = sum(len(text) for texts in alike.values() for text in texts)
        done = size = 0
        source = None

        def batch_progress(share: float) -> None:
            progress((done + share * size) / self.characters)

        for text_format, units_by_text in alike.items():
            keywords: TranslateOptions = {**self._keywords, "format": text_format}
            for batch in _batches(list(units_by_text)):
                done, size = done + size, sum(map(len, batch))
                texts = list(map(with_composed_accents, batch))
                translations = self._translate(texts, keywords, batch_progress)
                for text, translation in zip(batch, translations, strict=True):
                    source = source or translation.source
                    for unit in units_by_text[text]:
                        unit.translation = translation.text
                        unit.warnings += placed_warnings(unit, translation)
        progress(1)
        return source


def _batches(texts: list[str]) -> Iterator[list[str]]:
    batch, characters = list[str](), 0
    for text in texts:
        if batch and (len(batch) == BATCH_TEXTS or characters + len(text) > BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(text)
        characters += len(text)
    yield batch
