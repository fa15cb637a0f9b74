"""Moved to `dragoman.translators.neural.terms.constraint`."""

from dragoman.translators.neural.terms.constraint import RequiredTerm, TermConstraint

__all__ = ["RequiredTerm", "TermConstraint"]
