"""Import these from the package."""

from dragoman_serve.http.compat.libretranslate import TheirRequest, read_either

__all__ = ["TheirRequest", "read_either"]
