"""Takes every file of a folder through a translator that changes nothing, and through a model."""

import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dragoman import DragomanError, Translation, Translator
from dragoman.documents.formats import FORMATS
from dragoman.documents.languages import Progress
from dragoman.options import TranslateOptions
from dragoman.sync.file_pair import translate_file
from loadtests.files import comparison, judges

_COLUMNS = ("Files", "Refused", "Unchanged", "Judged", "Open", "Same structure")


def unchanged(
    texts: Sequence[str], keywords: TranslateOptions, progress: Progress
) -> list[Translation]:
    return [
        Translation(
            text=text,
            score=None,
            log_prob=None,
            length=0,
            finish_reason="eos",
            source="en",
            target=keywords["target"] or "",
            model="none",
        )
        for text in texts
    ]


class FolderCheck:
    """Prints a line for each fault. A file counts as judged if its original opens."""

    def __init__(self, translator: Translator, target: str, scratch: Path) -> None:
        self._translator, self._target, self._scratch = translator, target, scratch
        self._counts: dict[str, Counter[str]] = {}
        self._outputs: dict[Path, Path] = {}
        self.faults = 0

    def _count(self, path: Path, column: str, fault: object = None) -> None:
        if fault:
            print(f"{path}: not {column.lower()}: {fault}", flush=True)
            self.faults += 1
        else:
            self._counts.setdefault(path.suffix, Counter())[column] += 1

    def translate(self, path: Path) -> None:
        self._count(path, "Files")
        folder = self._scratch / str(len(self._outputs))
        same, output = folder / "same" / path.name, folder / path.name
        try:
            own = comparison.stated_target(path) or self._target
            translate_file(unchanged, path, same, {"source": "en", "target": own})
            self._translator.translate_file(path, output, source="en", target=self._target)
        except DragomanError as error:
            print(f"refused: {error}", flush=True)
            self._count(path, "Refused")
            return
        self._outputs[path] = output
        self._count(path, "Unchanged", _difference(path, same))
        is_same = comparison.structure(path) == comparison.structure(output)
        self._count(path, "Same structure", not is_same and "a member, element or cue differs")
        if (xliff := path.with_name(f"{path.name}.xliff")).exists():
            english = comparison.english_found_by_okapi(xliff)
            left = comparison.still_there(english, output)
            self._counts[path.suffix].update(english=_words(english), left=_words(left))
            for text in left:
                print(f"{path}: still in English: {text[:80]!r}")

    def judge(self, pictures: Path | None) -> None:
        office = {a: b for a, b in self._outputs.items() if a.suffix in judges.OFFICE}
        pdfs = judges.to_pdf(list(office.values()), self._scratch / "after")
        needed = [path for path in office if pictures or office[path] not in pdfs]
        pdfs |= judges.to_pdf(needed, self._scratch / "before")
        for path, output in self._outputs.items():
            fault = judges.complaint(output)
            if fault and judges.complaint(path):
                continue
            if path in office and output not in pdfs:
                if path not in pdfs:
                    continue
                fault = "LibreOffice cannot open it"
            self._count(path, "Judged")
            self._count(path, "Open", fault)
            if pictures and path in pdfs and output in pdfs:
                pictures.mkdir(parents=True, exist_ok=True)
                judges.first_page_picture(pdfs[path], pictures / f"{path.name}.before")
                judges.first_page_picture(pdfs[output], pictures / f"{path.name}.after")

    def print_table(self) -> None:
        print("| Format |", " | ".join(_COLUMNS), "| Okapi's English words | Translated |")
        print("|---" * (len(_COLUMNS) + 3) + "|")
        for suffix, counts in sorted(self._counts.items()):
            cells = [suffix[1:], *(str(counts[column]) for column in _COLUMNS), "", ""]
            if words := counts["english"]:
                cells[-2:] = f"{words:,}", f"{1 - counts['left'] / words:.1%}"
            print("|", " | ".join(cells), "|")


def check_folder(folder: Path, translator: Translator, target: str, pictures: Path | None) -> int:
    """Returns the number of faults. `NAME.xliff` beside `NAME` holds what Okapi finds in it."""
    with tempfile.TemporaryDirectory() as scratch:
        check = FolderCheck(translator, target, Path(scratch))
        for path in sorted(folder.rglob("*")):
            is_okapis = path.suffix == ".xliff" and path.with_suffix("").exists()
            if path.suffix in FORMATS and not is_okapis:
                check.translate(path)
        check.judge(pictures)
        check.print_table()
    return check.faults


def _difference(original: Path, same: Path) -> object:
    if zipfile.is_zipfile(original):
        return comparison.content(original) != comparison.content(same) and "its XML differs"
    if FORMATS[original.suffix].is_locale:
        return comparison.lost_words(original, same)
    return original.read_bytes() != same.read_bytes() and "its bytes differ"


def _words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)
