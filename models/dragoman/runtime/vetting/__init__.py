"""Checks a model at its first load, and each of its pairs at its first use."""
