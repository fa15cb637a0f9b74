"""Keeps translated files in step with their sources, and people's corrections in them."""
