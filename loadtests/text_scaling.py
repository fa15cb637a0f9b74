"""CPU time and memory to parse and segment awkward inputs, and inputs ten times as long."""

import argparse
import time
import tracemalloc

from dragoman import TooLarge, Translator
from dragoman.options import Format, Options
from dragoman.runtime.pipeline import Pipeline
from dragoman.translators.neural.translator import NeuralTranslator

# Each is repeated to the length wanted, after a word so that there is something to translate.
AWKWARD = [
    *("The ferry leaves at dawn. ", "and the river rises ", "a", "a.", "a@", "é", "\u0301", "你"),
    *("<", "<a ", "<!--", "{", "{{", "{ a ", "%", "&#1", "`", "\\", "🎉", "http://a(", '"a '),
    *("[", "[a](", "*a ", "*", ">", "- ", "> a\n", "<b>", "<b>a</b> ", "<b></b>", "\n", " ", "1. "),
    *('<img alt="a" title=b> ', '<b title="a"></b>', "<a a=b ", "<i lang=en>a</i> ", "# a\n"),
    *(
        "!!! a\n    ",
        '\n=== "a"\n    b',
        "\n::: a",
        "\\(",
        "\n$$\n",
        "\\begin{a}",
        "[[a|",
        "[[a]] ",
    ),
    *("[@a ", "\n\nimport a ", "<A b={", "==a", "[a][b] ", "[a](b){.c} ", "{a,plural,one{"),
    *("{a,plural,one{# b}other{# c}}\n", "{a,select,b{c}other{d}} ", "{a,select,}\n", "'{"),
    *("ที่", "你好。", "1<sup>2</sup>", "<b>A</b>", "[b]", "[b]a[/b] ", "a\\N", ":a", "1\xa0", "&a"),
]
_FORMATS: tuple[Format, ...] = ("text", "html", "markdown")


def cost(translator: Translator, text: str, format: Format, *, memory: bool) -> float:
    options = Options(format=format)
    [item] = translator.route(text, options, "en", "de")
    pipeline = Pipeline([item], options)
    translators = {item.route.model: NeuralTranslator(translator.model.profile)}
    if memory:
        tracemalloc.start()
    started = time.process_time()
    try:
        for direction in pipeline.parse():
            pipeline.prepare(direction, item.route, translators)
    except TooLarge:
        print(" (refused)", end="")
    spent = tracemalloc.get_traced_memory()[1] / 1e6 if memory else time.process_time() - started
    tracemalloc.stop()
    return spent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m loadtests.text_scaling", description=__doc__)
    parser.add_argument("--characters", type=int, default=20_000, help="of the shorter inputs")
    parser.add_argument("--formats", nargs="+", choices=_FORMATS, default=_FORMATS)
    arguments = parser.parse_args()
    sizes = (arguments.characters, 10 * arguments.characters)
    translator = Translator.load()
    translator.translate("Ready.", target="de")
    for unit in AWKWARD:
        for format in arguments.formats:
            texts = [f"Hello {unit * (size // len(unit))} there" for size in sizes]
            print(f"{unit!r:30} {format:9}", end="")
            seconds = [cost(translator, text, format, memory=False) for text in texts]
            print(f" {seconds[0]:6.3f} s {seconds[1]:6.3f} s", end="")
            if unit in ("The ferry leaves at dawn. ", "a", "<", "{", ">"):
                peaks = [cost(translator, text, format, memory=True) for text in texts]
                print(f" {peaks[0]:6.1f} MB {peaks[1]:6.1f} MB", end="")
            print(flush=True)


if __name__ == "__main__":
    main()
