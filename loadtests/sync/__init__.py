"""Measures `dragoman sync --check`, and replays the releases of a real program."""
