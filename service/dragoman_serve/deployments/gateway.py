"""The gateway's replica."""

from collections.abc import Sequence
from typing import Any

from ray.serve.handle import DeploymentHandle

from dragoman.results import ModelInfo
from dragoman_serve.deployments.remote import RemoteModel
from dragoman_serve.gateway import Gateway
from dragoman_serve.http.app import build_app
from dragoman_serve.http.listener import Listener
from dragoman_serve.ray_setup import confine_replica_port
from dragoman_serve.settings import Settings


class GatewayReplica:
    """Serves HTTP on a port of its own, with no proxy in front.

    Serve's proxy costs about 10 ms of CPU a request. Serve's own direct ingress cannot get its port
    back after a restart, and buffers a whole body before any limit is checked.
    """

    async def __init__(  # type: ignore[misc]
        self, settings: Settings, infos: Sequence[ModelInfo], *handles: DeploymentHandle[Any]
    ) -> None:
        confine_replica_port()
        models = [RemoteModel(info, handle) for info, handle in zip(infos, handles, strict=True)]
        self._gateway = Gateway(models, settings.limits)
        app = build_app(self._gateway, settings.api_keys)
        self._listener = Listener(app, settings.host, settings.port)

    async def check_health(self) -> None:
        self._listener.check()

    async def ready_models(self) -> list[ModelInfo]:
        return [model.info for model in self._gateway.backends.values() if await model.ready()]

    async def drain(self) -> None:
        await self._listener.drain()
