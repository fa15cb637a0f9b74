"""Moved to `dragoman.text`."""
