"""Plumbing for reading and writing on disk: encodings, lines, tables and YAML."""
