"""Moved to `dragoman.text.boundaries`."""

from dragoman.text.boundaries import sentence_ends

__all__ = ["sentence_ends"]
