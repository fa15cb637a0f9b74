"""Import these from `storage.teams`."""

from dragoman_serve.storage.teams import EVERYONE, teams_by_key

__all__ = ["EVERYONE", "teams_by_key"]
