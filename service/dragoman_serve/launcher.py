"""Runs the service until it is told to stop."""

import contextlib
import json
import logging
import shlex
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

from dragoman.errors import LoadError
from dragoman.results import ModelInfo
from dragoman_serve.http.listener import bind
from dragoman_serve.preflight import Preflight, run_preflight
from dragoman_serve.ray_setup import embedded_ray
from dragoman_serve.settings import Settings

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_DRAIN_SECONDS = 20


def serve_until_stopped(settings: Settings) -> None:
    with contextlib.suppress(KeyboardInterrupt), bind(settings.host, settings.port) as reserved:
        _interrupt_once()
        # The port is held until the gateway needs it, so a second service fails at once.
        preflight = run_preflight(settings.models, settings.runtime)
        with embedded_ray(cpus=preflight.cores, gpus=preflight.gpus) as folder:
            reserved.close()
            try:
                gateway = deploy(settings, preflight)
            except RuntimeError as error:
                cause = str(error).strip().splitlines()[-1]
                raise LoadError(f"the service did not start: {cause} Logs: {folder}") from error
            while len(infos := gateway.ready_models.remote().result()) < len(preflight.models):
                time.sleep(0.1)
            print(ready_line(settings, infos), flush=True)
            _wait_then_drain(gateway)


def deploy(settings: Settings, preflight: Preflight) -> Any:
    """Deploys on the Ray that is running, and returns the gateway's handle."""
    from ray import serve

    from dragoman_serve.deployments.application import build_application

    logging.getLogger("ray.serve").disabled = True
    serve.start(proxy_location="Disabled")
    gateway = serve.run(build_application(settings, preflight), name="dragoman", route_prefix=None)
    gateway._init(_run_router_in_separate_loop=True)  # the launcher has no event loop of its own
    return gateway


def _wait_then_drain(gateway: Any) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        _interrupt_once()  # Ray has set a SIGTERM handler of its own
        while True:
            time.sleep(3600)
    print("Stopping.", file=sys.stderr, flush=True)
    _interrupt_once()  # a second signal cuts the drain short
    try:
        with contextlib.suppress(Exception):  # whatever state the gateway is in, we stop
            gateway.drain.remote().result(timeout_s=_DRAIN_SECONDS)
    finally:
        _ignore_signals()


def _interrupt_once() -> None:
    """The next stop signal raises KeyboardInterrupt. Later ones cannot break the clean-up."""

    def interrupt(*_: object) -> None:
        _ignore_signals()
        raise KeyboardInterrupt

    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def ready_line(settings: Settings, infos: Sequence[ModelInfo]) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
    running = "; ".join(
        f"{info.name} on {info.device}, {info.precision}, {info.kernels} kernels"
        f" ({info.kernels_reason})"
        for info in infos
    )
    body = json.dumps({"text": "Good morning.", **vars(infos[0].pairs[0])})
    command = ["curl", f"{url}/translate", "-H", "Content-Type: application/json", "-d", body]
    if settings.api_keys:
        command += ["-H", "Authorization: Bearer YOUR_KEY"]
    return f"Dragoman is ready at {url} with {running}. Try: {shlex.join(command)}"
