"""Each team's characters, and the allowance that its gateways share."""

import asyncio
import contextlib
from collections import Counter

from sqlalchemy import select, update

from dragoman_serve.storage.database import Database
from dragoman_serve.storage.errors import WriteRefused
from dragoman_serve.storage.tables import Now, teams
from dragoman_serve.storage.teams import add_usage, lock_team


class Usage:
    """Characters are counted in memory and saved now and then, so no request waits for a disk."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: Counter[str] = Counter()
        self._saving = asyncio.Lock()

    def count(self, team: str, characters: int) -> None:
        self._unsaved[team] += characters

    async def save(self) -> None:
        """It goes on if it is cancelled, since what may have been committed must not be kept."""
        await asyncio.shield(self._save())

    async def _save(self) -> None:
        async with self._saving:
            if counts := {team: count for team, count in self._unsaved.items() if count}:
                async with self._database.writing() as connection:
                    for team in sorted(counts):
                        await add_usage(connection, team, counts[team])
                self._unsaved.subtract(counts)

    async def characters(self, team: str) -> int:
        with contextlib.suppress(WriteRefused):
            await self.save()
        async with self._saving, self._database.reading() as connection:
            saved = await connection.scalar(select(teams.c.characters).where(teams.c.id == team))
            return int(saved or 0) + self._unsaved[team]

    async def take_allowance(self, team: str, seconds: float) -> float:
        """Takes that much of the team's minute, or else returns how long to wait."""
        own = teams.c.id == team
        async with self._database.writing() as connection:
            await lock_team(connection, team)
            left = await connection.scalar(select(teams.c.allowance_full_at - Now()).where(own))
            owed = max(0.0, left or 0.0)
            if not (wait := wait_for_allowance(owed, seconds)):
                full_at = Now() + max(0.0, owed + seconds)
                await connection.execute(update(teams).where(own).values(allowance_full_at=full_at))
        return wait


def wait_for_allowance(owed: float, seconds: float) -> float:
    """The bucket holds a minute, and is full again in `owed` seconds. A full one admits anything.

    A refund is a negative `seconds`.
    """
    return max(0.0, min(owed, owed + seconds - 60)) if seconds > 0 else 0.0
