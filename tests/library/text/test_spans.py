import pytest
import regex

from dragoman.text.spans import SPAN_PATTERNS, as_patterns_see_it, protected_spans


@pytest.mark.parametrize("pattern", SPAN_PATTERNS, ids=lambda pattern: pattern.name)
def test_each_example_is_protected_whole_and_by_its_own_pattern(pattern):
    text = f"Please use {pattern.example} here"
    [span] = protected_spans(text, 0, len(text))
    assert text[span.start : span.end] == pattern.example
    matching = (
        each
        for each in SPAN_PATTERNS
        if regex.match(f"(?x){each.where}(?:{each.pattern})", as_patterns_see_it(pattern.example))
    )
    assert next(matching) is pattern


@pytest.mark.parametrize(
    "text", ["50% of it", "and/or", "e.g. this", "well-known", "$5", "a < b", "3.5", "iPhone"]
)
def test_ordinary_prose_is_left_to_the_model(text):
    assert not list(protected_spans(text, 0, len(text)))


@pytest.mark.parametrize(
    "formula",
    ["$area = width * height$", "$ a + b $", "$$total = price + tax$$", "$f(x, y)$", "$2 \\cdot width$", "$rate - cost$", r"\(width + height\)", r"\[ mass = 3 \]"],
)  # fmt: skip
def test_a_formula_with_spaces_is_one_span(formula):
    text = f"So {formula}, or $n$ more."
    found = [text[span.start : span.end] for span in protected_spans(text, 0, len(text))]
    assert found == [formula, "$n$"]


@pytest.mark.parametrize(
    "text",
    ["It is $5 + tax or $10.", "Pay $5 to 10$ now.", "It is 5 $ + tax or 10 $ now.", "From US$ 5 - or US$ 9.", "Set $HOME = your home and $PATH too.", r"It is \(as we said\) late."],
)  # fmt: skip
def test_prices_and_variables_are_no_formula(text):
    assert all(
        " " not in text[span.start : span.end] for span in protected_spans(text, 0, len(text))
    )
