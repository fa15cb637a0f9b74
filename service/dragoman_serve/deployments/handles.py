"""How the gateways and the replicas reach each other through Serve."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Iterator
from functools import lru_cache
from typing import Any, cast

from ray import serve
from ray.exceptions import RayActorError, RayError
from ray.serve._private.common import RequestRoutingInfo
from ray.serve.context import _get_global_client
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from dragoman.errors import EngineStopped
from dragoman_serve.deployments.bundles import Answers, BundleSender, Parcel
from dragoman_serve.gateway.backend import (
    ModelReply,
    ModelRequest,
    OnDeltas,
    ReplicaLost,
    ServedModels,
)
from dragoman_serve.metrics.report import REPORT_SECONDS, ReplicaReport

GATEWAY = "gateway"  # the deployment's name
_PROBE_SECONDS = 2.0
_CANCEL_SECONDS = 10.0


class RemotePool:
    """The replicas' deployment, as a gateway sees it."""

    def __init__(self, handle: DeploymentHandle[Any]) -> None:
        self._describe = handle.options(method_name="describe")
        self._report = handle.options(method_name="report")
        self._translate = handle.options(
            method_name="translate",
            stream=True,
            request_serialization="pickle",  # cloudpickle makes a Python call for each object
            response_serialization="pickle",
        )
        self._translate_on = lru_cache(256)(self._handle_for)
        self._sender = BundleSender(
            self._carry, lambda tickets: _broadcast(handle, _CANCEL_SECONDS, "cancel", tickets)
        )

    async def describe(self) -> ServedModels | None:
        return cast(ServedModels | None, await _probe(self._describe))

    async def report(self) -> ReplicaReport | None:
        return cast(ReplicaReport | None, await _probe(self._report))

    async def translate(self, work: ModelRequest, on_deltas: OnDeltas | None) -> ModelReply:
        return await self._sender.translate(work, on_deltas)

    def _handle_for(self, replica: str | None) -> DeploymentHandle[Any]:
        return self._translate.options(multiplexed_model_id=replica) if replica else self._translate

    async def _carry(self, replica: str | None, parcels: list[Parcel]) -> AsyncGenerator[Answers]:
        with _call(self._translate_on(replica), parcels) as response:
            async for answers in response:
                yield answers


def announce_own_id() -> None:
    """Lets a gateway send a request to this replica, though Serve has no way to address one.

    Serve's router prefers a replica that has announced a request's multiplexed model id. So each
    replica announces its own id as one.
    """
    replica = serve.get_replica_context().replica_id
    if client := _get_global_client():
        client.record_request_routing_info(
            RequestRoutingInfo(replica_id=replica, multiplexed_model_ids=[replica.unique_id])
        )


class Gateways:
    """Every gateway, as those who report to them see them."""

    def __init__(self) -> None:
        self._handle: Any = None

    async def tell(self, method: str, *arguments: object) -> list[Any]:
        with contextlib.suppress(Exception):
            application = serve.get_replica_context().app_name
            self._handle = self._handle or serve.get_deployment_handle(GATEWAY, application)
            return await _broadcast(self._handle, REPORT_SECONDS, method, *arguments)
        return []


async def _broadcast(handle: Any, seconds: float, method: str, *arguments: object) -> list[Any]:
    """Calls every process of a deployment. One that is frozen or gone holds up no other."""
    with contextlib.suppress(Exception):
        async with asyncio.timeout(seconds):
            response = handle.broadcast(method, *arguments)
            answers = await response.results_async(return_exceptions=True)
        return [each for each in answers if not isinstance(each, BaseException)]
    return []


async def _probe(method: DeploymentHandle[Any]) -> object:
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            with _call(method) as response:
                return await response
    except (TimeoutError, ReplicaLost, RayError, EngineStopped):
        return None


@contextlib.contextmanager
def _call(method: DeploymentHandle[Any], *arguments: object) -> Iterator[Any]:
    response: Any = method.remote(*arguments)
    try:
        yield response
    except (RayActorError, RayServeException) as error:
        raise ReplicaLost from error
    except BaseException:
        response.cancel()
        raise
