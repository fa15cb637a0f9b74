"""The front matter of a Markdown page, in YAML or TOML. Only its title is translated."""

import json
import re

import yaml

from dragoman.text.formats.block import OBJECT, Block
from dragoman.text.formats.document import Document, Rewrite

_FRONT_MATTER = re.compile(
    r"(?ms)\ufeff?(?:---[ \t]*+\r?\n(?![ \t\r]*+$).*?^(?:---|\.\.\.)"
    r"|\+\+\+[ \t]*+\r?\n.*?^\+\+\+)[ \t]*+\r?$"
)
_YAML_TITLE = re.compile(
    r"""^title [ \t]*+ : (?:[ \t]*+\r?\n)?+ [ \t]++ (?:
        "(?P<double>(?:[^"\\]|\\[\s\S])*+)" | '(?P<single>(?:[^']|'')*+)'
        | [>|][-+\d]{0,2} [ \t]*+\r?\n[ \t]++ (?P<lines>[^\r\n]*+ (?:\r?\n[ \t]++[^\r\n]*+)*+)
        | (?P<plain> (?![\[{&*!\#>|"']|-\s) (?:[^\s:]|:(?=\S)|[ \t]++(?=[^\s\#])
            |[ \t]*+\r?\n[ \t]++(?=[^\s\#]))++ ) (?!:) )""",
    re.VERBOSE | re.MULTILINE,
)
# tomlkit does not say where a value lies. Without that, a reply's sentences could not give the
# title's place in the source, and a stream could not copy the text around it.
_TOML_TITLE = re.compile(
    r"""^title [ \t]*+ = [ \t]*+
        (?: "(?P<double>(?:[^"\\\n]|\\.)++)" | '(?P<literal>[^'\n]++)' )""",
    re.VERBOSE | re.MULTILINE,
)
_ESCAPES = {
    "double": re.compile(r"(?s)\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"),
    "single": re.compile("''"),
}


class _Scalar:
    def __init__(self, style: str) -> None:
        self._style = style

    def escape(self, text: str, opens_line: bool) -> str:
        if self._style == "double":
            return json.dumps(text, ensure_ascii=False)[1:-1]
        return text.replace("'", "''") if self._style == "single" else text

    def seal(self, copied: str) -> str:
        return copied


def read_front_matter(source: str, document: Document) -> int:
    """Adds its title to the document. Returns where it ends, which is 0 if there is none."""
    if not (matter := _FRONT_MATTER.match(source)):
        return 0
    if matter[0].rstrip().endswith("+++"):
        table = re.search(r"(?m)^\[", matter[0])
        title = _TOML_TITLE.search(source, 0, table.start() if table else matter.end())
    else:
        title = _YAML_TITLE.search(source, 0, matter.end())
    if title and title.lastgroup and any(map(str.isalpha, title[title.lastgroup])):
        _add_title(document, source, title.lastgroup, *title.span(title.lastgroup))
    return matter.end()


def _add_title(document: Document, source: str, style: str, start: int, end: int) -> None:
    if style == "plain":
        if not _is_a_string(source[start:end]):
            return
        document.rewrites.append(Rewrite(start, end, _as_yaml))
    elif style == "literal":
        document.rewrites.append(Rewrite(start - 1, end + 1, _as_toml))
    block = Block(source, _Scalar(style))
    for escape in _ESCAPES[style].finditer(source, start, end) if style in _ESCAPES else ():
        block.add_text(start, escape.start())
        block.add_text(*escape.span(), _unescaped(escape[0]))
        start = escape.end()
    block.add_text(start, end)
    document.add(block)


def _unescaped(escape: str) -> str:
    if escape == "''":
        return "'"
    try:
        character = str(yaml.safe_load(f'"{escape}"'))
    except (yaml.YAMLError, ValueError, OverflowError):
        return OBJECT
    return character if character.isprintable() and character else OBJECT


def _is_a_string(plain: str) -> bool:
    """Without quotes, YAML takes `No` for false and `2024` for a number."""
    resolvers = yaml.SafeLoader.yaml_implicit_resolvers.get(plain[:1], ())
    return not any(pattern.match(plain) for _, pattern in resolvers)


def _as_yaml(title: str) -> str:
    """Quotes are added only if the translation needs them."""
    if _is_a_string(title) and not re.search(r"""\A[-?:,\[\]{}#&*!|>'"%@`]|:(?!\S)|\s#""", title):
        return title
    return json.dumps(re.sub(r"[ \t]*\r?\n\s*", " ", title), ensure_ascii=False)


def _as_toml(quoted: str) -> str:
    """A literal string cannot hold an apostrophe."""
    title = quoted[1:-1]
    return json.dumps(title, ensure_ascii=False) if "'" in title else quoted
