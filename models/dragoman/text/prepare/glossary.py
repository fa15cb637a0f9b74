"""Moved to `dragoman.text.terms.glossary`."""

from dragoman.text.terms.glossary import Glossary, compiled_glossary

__all__ = ["Glossary", "compiled_glossary"]
