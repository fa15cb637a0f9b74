"""Import these from `dragoman.options`."""

from dragoman.options.request import LONG_SEARCH_SHARE, LONG_SEARCH_TOKENS

__all__ = ["LONG_SEARCH_SHARE", "LONG_SEARCH_TOKENS"]
