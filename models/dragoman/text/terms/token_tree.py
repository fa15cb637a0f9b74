"""Moved to `dragoman.translators.neural.terms.constraint`."""

from dragoman.translators.neural.terms.constraint import Node, Spellings

__all__ = ["Node", "Spellings"]
