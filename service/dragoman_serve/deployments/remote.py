"""A model's deployment, as the gateway sees it."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ray.exceptions import RayActorError, RayError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from dragoman.errors import DragomanError, ErrorCode
from dragoman.languages import Item
from dragoman.options import Options
from dragoman.results import ModelInfo
from dragoman_serve.backend import Outcome
from dragoman_serve.errors import ServiceError

_PROBE_SECONDS = 1.0


class RemoteModel:
    def __init__(self, info: ModelInfo, handle: DeploymentHandle[Any]) -> None:
        self.info = info  # the launcher's forecast, until a replica has said what it runs
        self._describe = handle.options(method_name="describe")
        self._translate = handle.options(method_name="translate")
        self._up = False

    async def ready(self) -> bool:
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                self.info = await _call(self._describe)
        except (TimeoutError, RayError, RayServeException):
            return False
        self._up = True
        return True

    async def translate(self, items: Sequence[Item], options: Options) -> Outcome:
        if not self._up and not await self.ready():
            raise self._unavailable("is loading")
        try:
            outcome: Outcome | DragomanError = await _call(self._translate, items, options)
        except (RayActorError, RayServeException):
            self._up = False
            raise self._unavailable("lost its replica") from None
        if isinstance(outcome, DragomanError):
            raise outcome
        return outcome

    def _unavailable(self, state: str) -> ServiceError:
        message = f"{self.info.name} {state}; try again shortly"
        return ServiceError(message, ErrorCode.MODEL_UNAVAILABLE, retry_after=2)


async def _call(method: DeploymentHandle[Any], *arguments: object) -> Any:
    response: Any = method.remote(*arguments)
    try:
        return await response
    except asyncio.CancelledError:
        response.cancel()
        raise
