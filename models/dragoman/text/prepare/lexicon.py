"""Moved to `dragoman.text.terms.lexicon`."""

from dragoman.text.terms.lexicon import Lexicon, lexicon_of

__all__ = ["Lexicon", "lexicon_of"]
