"""The keyboard accelerator of a menu item or a button, as in &File, E_xit or 文件(&F).

It is taken out before a label is translated, and given to a letter of the translation.
"""

from collections.abc import Callable

import regex

from dragoman.text.scripts import LETTER, has_unspaced
from dragoman.text.segment import Accelerator, Piece
from dragoman.text.spans import Span

_LONGEST_LABEL = 300  # characters
_APPENDED = regex.compile(r" ?\((?P<sign>[&_])(?P<key>[A-Za-z0-9])\)")
_IN_A_WORD = regex.compile(
    r"(?<![\w&#$%@/=\\.])(?P<before>\p{LC}*+)(?P<sign>[&_])(?P<after>\p{LC}++)(?![\w&;=(/]|\.\w)"
)
_ENDS_A_SENTENCE = regex.compile(r"(?<!\.)\.\s*$")

_NO_KEYS = regex.compile(r"\p{Hangul}")  # like the unspaced scripts, it is not typed key by key
_ENDING = regex.compile(r"(?r)[.…:：?？!！。 ]*+")


def find_accelerator(text: str, rarity: Callable[[str], int]) -> Accelerator | None:
    """A label has one at most. A text with several such signs holds names or code.

    `rarity` gives 1 for a common word, and more the less a string is like one.
    """
    if len(text) > _LONGEST_LABEL or not ("&" in text or "_" in text):
        return None
    if match := _APPENDED.search(text):
        return Accelerator(match["sign"], match["key"], *match.span(), match.span())
    words = list(_IN_A_WORD.finditer(text))
    if len(words) != 1 or not _marks_a_key(word := words[0], rarity):
        return None
    start, end = word.span("sign")
    return Accelerator(word["sign"], word["after"][0], start, end, word.span())


def _marks_a_key(match: regex.Match[str], rarity: Callable[[str], int]) -> bool:
    """Tells an accelerator from R&D, drag&drop, max_rows and _private."""
    before, after, text = match["before"], match["after"], match.string
    is_ampersand = match["sign"] == "&"
    if not before and (is_ampersand or after.istitle() or after == "OK"):
        return True
    if _ENDS_A_SENTENCE.search(text) or not after.islower():
        return False
    is_capitalised = text.lstrip()[0].isupper()
    if not before:
        return is_capitalised and len(after) > 1 and rarity(after) == 1
    if is_ampersand and min(len(before), len(after)) < 3:
        return True
    # The two halves of one word are rarer apart than together.
    is_one_word = rarity(before + after) < rarity(before) + rarity(after)
    if is_ampersand:
        return is_one_word
    is_common = len(before) < 3 or (before[0].isupper() and rarity(before + after) == 1)
    return is_one_word and is_capitalised and is_common


def with_accelerator(pieces: list[Piece], accelerator: Accelerator) -> list[Piece]:
    """It keeps its key if the translation has that letter, at the start of a word if it can."""
    texts = [_text_of(piece) for piece in pieces]
    key = regex.escape(accelerator.key)
    same_key = (regex.compile(rf"(?i)\b{key}"), regex.compile(f"(?i){key}"))
    is_typed = not any(has_unspaced(text) or _NO_KEYS.search(text) for text in texts)
    for letter in (*same_key, LETTER) if is_typed else ():
        for index, text in enumerate(texts):
            if match := letter.search(text):
                marked = text[: match.start()] + accelerator.sign + text[match.start() :]
                piece = pieces[index]
                new = piece._replace(term=marked) if isinstance(piece, Span) else marked
                return [*pieces[:index], new, *pieces[index + 1 :]]
    if pieces and isinstance(last := pieces[-1], str):
        ending = _ENDING.match(last).start()  # type: ignore[union-attr]
        pieces = [*pieces[:-1], last[:ending], last[ending:]]
    end = len(pieces)
    while end and isinstance(last := pieces[end - 1], str) and _ENDING.fullmatch(last):
        end -= 1
    return [*pieces[:end], f"({accelerator.sign}{accelerator.key.upper()})", *pieces[end:]]


def _text_of(piece: Piece) -> str:
    if isinstance(piece, Span):
        return piece.term or ""
    return piece if isinstance(piece, str) else ""
