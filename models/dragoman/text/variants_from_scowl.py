"""Makes variants_english.txt anew from the word lists in the folder `final` of SCOWL.

    python -m dragoman.text.variants_from_scowl scowl-2020.12.07

SCOWL lists the words that all varieties share, and those that only some have. A word that is
right in some sense, as "check" and "meter" are in British English, is shared, and so is kept.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

from dragoman.text.variants import ENGLISH_SPELLINGS, WORD_LIST

_COMMONEST, _ALL_USUAL = 60, 70  # SCOWL's sizes: of the words to replace, and of those to keep
# Applied in order, these make the spellings of one word equal.
_DIFFERENCES = [
    *("grey>gray", "^aeropl>airpl", "^aerof>airf", "^mollusc>mollusk", "^roubl>rubl", "^axe$>ax"),
    *("^omelette>omelet", "^adaptor>adapter", "^liquorice>licorice", "vrab>verab"),
    *("our>or", "ould>old", "oult>olt", "([iy])s(?=[aei])>\\1z", "(?<=[btghv])re(?=s?$|[^ads])>er"),
    *("(?<=[btgv])r(?=ed$|ing|able)>er", "oeu>eu", "[ao]e(?=[^sdr]|[sdr].)>e", "ence>ense"),
    *("ll>l", "gramme(?=s?$)>gram", "ogue(?=s?$)>og", "ogu(?=[ei])>og", "scep>skep"),
    *("plough>plow", "draught>draft", "chequer>checker", "cheque>check", "sulph>sulf", "^pyj>paj"),
    *("jewelery>jewelry", "minium>minum", "^cos(?=[yi])>coz", "^mous(?=t)>mus", "artef>artif"),
    *("^ageing>aging", "dgement>dgment", "practiz>practic", "^tyre>tire"),
    *("^kerb>curb", "^storey$>story", "^storeys$>stories", "pp(?=ed|ing|er)>p"),
    *("cialit>cialt", "eable>able"),
]
# These are mostly names, or their other spelling has another meaning or is wrong in law.
_LEFT_ALONE = "draughts haem judgment judgments lilly louvre manila manilla pilly"


def _words(folder: Path, name: str, size: int) -> set[str]:
    paths = (p for p in folder.glob(f"final/{name}-words.*") if int(p.suffix[1:]) <= size)
    words = (word for path in paths for word in path.read_text("latin-1").split())
    return {word for word in words if re.fullmatch("[a-z]+", word)}


def _skeleton(word: str) -> str:
    for difference in _DIFFERENCES:
        pattern, _, replacement = difference.rpartition(">")
        word = re.sub(pattern, replacement, word)
    return word


def main(folder: Path) -> None:
    shared = _words(folder, "english", _ALL_USUAL)
    own = {name: _words(folder, name, _ALL_USUAL) for name in ENGLISH_SPELLINGS}
    alike: defaultdict[str, set[str]] = defaultdict(set)
    for word in shared.union(*own.values()):
        alike[_skeleton(word)].add(word)

    def written_in(name: str, word: str) -> str:
        if word in shared or word in own[name] or word in _LEFT_ALONE.split():
            return "="
        others = alike[_skeleton(word)]
        found = others & own[name] or others & shared
        return next(iter(found)) if len(found) == 1 else "="

    notice = [line for line in WORD_LIST.read_text("utf-8").splitlines() if line.startswith("#")]
    words = sorted(set().union(*(_words(folder, name, _COMMONEST) for name in own)))
    rows = ([word, *(written_in(name, word) for name in own)] for word in words)
    lines = [" ".join(row) for row in rows if set(row[1:]) != {"="}]
    WORD_LIST.write_text("\n".join([*notice, *lines, ""]), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
