"""Translates with our own engine. Start at `translator.py`."""
