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
