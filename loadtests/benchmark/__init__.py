"""Dragoman, CTranslate2 and transformers side by side on one file."""
