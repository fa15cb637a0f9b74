"""One file's way: extract its units, translate them in batches, merge them back, and report."""

import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from dragoman.documents.formats import format_of
from dragoman.documents.languages import Progress, TranslateTexts, detect_source, target_tag
from dragoman.documents.plain import BATCH_CHARACTERS, BATCH_TEXTS, PLAIN_FORMATS, extract_plain
from dragoman.documents.reading import (
    check_content,
    check_output,
    naming_file,
    read_earlier_output,
    read_file,
)
from dragoman.documents.unit import WHOLE_FILE, Extraction, FileRequest, Unit, has_letters, skipped
from dragoman.documents.warnings import (
    Warnings,
    encoding_guessed,
    placed_warnings,
    whole_file_warnings,
)
from dragoman.errors import InvalidField, InvalidFile
from dragoman.io.encoding import with_composed_accents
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
        if output is not None:
            check_output(path, output, file_format)
        self._target = target_tag(translate, keywords)
        self._is_plain = file_format is None
        self._warnings = Warnings()
        self._characters_done = 0
        self._read_output: Callable[[], bytes | None] = lambda: None
        self._earlier_output = None
        self._parts: Callable[[], Iterable[Extraction]]  # a plain file is read anew at each call

        def on_guess(guessed: str) -> None:
            self._warnings.add(encoding_guessed(guessed))

        if file_format is None:
            self._keywords.setdefault("format", PLAIN_FORMATS.get(path.suffix.lower(), "text"))
            options = options_from_keywords(self._keywords)
            self._parts = partial(extract_plain, data, encoding, options, on_guess)
            return
        if output is not None:
            self._read_output = partial(read_earlier_output, path, output, file_format)
            self._earlier_output = self._read_output()
        request = FileRequest(
            target=self._target,
            source=keywords.get("source") if self._has_source else None,
            encoding=encoding,
            on_guess=on_guess,
            earlier_output=self._earlier_output,
            mark_all_for_review=mark_for_review,
        )
        extraction = file_format.load()(data, request)
        self._parts = lambda: [extraction]
        if not self._has_source and extraction.source:
            self._keywords["source"] = extraction.source

    @property
    def _has_source(self) -> bool:
        return (self._keywords.get("source") or "auto").lower() != "auto"

    def run(self, progress: Progress) -> tuple[bytes, FileReport]:
        total = sum(
            len(text)
            for part in self._parts()
            for texts in self._by_format_and_text(part).values()
            for text in texts
        )
        content, source, translated, kept, has_changed = io.BytesIO(), None, 0, 0, False
        for part in self._parts():
            units = [unit for unit in part.units if has_letters(unit.text)]
            self._settle_source(units)
            self.characters = total
            source = self._translate_part(part, progress, source)
            content.write(part.merge())
            self._warnings.add_all_of(part)
            translated += sum(unit.translation is not None for unit in units)
            kept += part.kept
            has_changed |= any(unit.translation not in (None, unit.text) for unit in units)
        progress(1)
        if self._read_output() != self._earlier_output:  # a person may have saved a translation
            raise InvalidFile("its output was edited meanwhile, and was left alone; run again")
        if not kept and not has_changed:
            cause = "all of its text came back unchanged" if total else "no text was found in it"
            self._warnings.add(skipped(WHOLE_FILE, f"nothing was translated: {cause}"))
        return content.getvalue(), FileReport(
            source=source,
            target=self._target,
            units=translated,
            kept=kept,
            warnings=self._warnings.as_list(),
        )

    def _settle_source(self, units: list[Unit]) -> None:
        """A plain file's lines are detected one by one, as they are in a pipe."""
        if self._has_source or self._is_plain or not units:
            return
        found = detect_source(self._translate, units, self._keywords)
        self._keywords["source"] = found.source
        if any(warning.code == WarningCode.LANGUAGE_UNSURE for warning in found.warnings):
            message = (
                f"it was taken to be in {found.source!r}, but that is a guess; state its source"
            )
            self._warnings.add(FileWarning(WarningCode.LANGUAGE_UNSURE, message, WHOLE_FILE))

    def _by_format_and_text(self, part: Extraction) -> dict[Format, dict[str, list[Unit]]]:
        """A text that occurs many times is translated once."""
        alike: dict[Format, dict[str, list[Unit]]] = {}
        for unit in part.units:
            if has_letters(unit.text):
                text_format = self._keywords.get("format", unit.format)
                alike.setdefault(text_format, {}).setdefault(unit.text, []).append(unit)
        return alike

    def _translate_part(
        self, part: Extraction, progress: Progress, source: str | None
    ) -> str | None:
        """Returns the language of the file's first text, which is `source` if that is known."""
        for unit in part.units:
            unit.translation = unit.text
        size = 0

        def batch_progress(share: float) -> None:
            progress((self._characters_done + share * size) / self.characters)

        for text_format, units_by_text in self._by_format_and_text(part).items():
            keywords: TranslateOptions = {**self._keywords, "format": text_format}
            for batch in _batches(list(units_by_text)):
                size, texts = sum(map(len, batch)), list(map(with_composed_accents, batch))
                translations = self._translate(texts, keywords, batch_progress)
                self._characters_done += size
                for text, translation in zip(batch, translations, strict=True):
                    source = source or translation.source
                    for warning in whole_file_warnings(translation):
                        self._warnings.add(warning)
                    for unit in units_by_text[text]:
                        unit.translation = translation.text
                        unit.warnings += placed_warnings(unit, translation)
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
