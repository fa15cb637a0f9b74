"""Binds the deployments, and shares the machine's cores and GPUs among them."""

import math
import re
from dataclasses import replace
from typing import Any

from ray import serve

from dragoman_serve.deployments.gateway import GatewayReplica
from dragoman_serve.deployments.model import ModelReplica
from dragoman_serve.preflight import Preflight
from dragoman_serve.settings import Settings

# Admission is the gateway's job, so Serve's own limit is set out of reach.
_COMMON: dict[str, Any] = {
    "max_ongoing_requests": 1_000_000,
    "health_check_period_s": 1,
    "logging_config": {"enable_access_log": False},
}


def build_application(settings: Settings, preflight: Preflight) -> serve.Application:
    replicas = len(preflight.models) * settings.replicas
    # Replicas of one model are busy together and split the cores. Different models need not be.
    threads = settings.threads or max(1, preflight.cores // settings.replicas)
    runtime = replace(settings.runtime, threads=threads)
    resources = {
        "num_cpus": _share(preflight.cores, replicas),
        "num_gpus": _share(preflight.gpus, replicas),
    }
    models = [
        serve.deployment(
            ModelReplica,
            name=f"model-{index}-{re.sub(r'[^A-Za-z0-9_.-]+', '-', model.info.name)[-60:]}",
            num_replicas=settings.replicas,
            ray_actor_options=dict(resources),
            **_COMMON,
        ).bind(model.info.name, model.folder, runtime)
        for index, model in enumerate(preflight.models)
    ]
    gateway = serve.deployment(
        GatewayReplica, name="gateway", ray_actor_options={"num_cpus": 0}, **_COMMON
    )
    application: serve.Application = gateway.bind(
        settings, [model.info for model in preflight.models], *models
    )
    return application


def _share(units: int, replicas: int) -> float:
    """The largest part of one unit that every replica can have. Ray never joins parts of two."""
    return math.floor(10_000 / math.ceil(replicas / units)) / 10_000 if units else 0
