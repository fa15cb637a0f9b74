"""Moved."""

from dragoman.catalog.listing import language_name, list_languages

__all__ = ["language_name", "list_languages"]
