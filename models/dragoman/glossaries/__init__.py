"""Reads the glossary files that people write."""
