"""Import this from the package."""

from dragoman_serve.http.compat.libretranslate import translate_fields

__all__ = ["translate_fields"]
