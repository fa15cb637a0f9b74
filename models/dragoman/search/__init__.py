"""Beam search and sampling. They know no model: the caller supplies each step's best tokens."""
