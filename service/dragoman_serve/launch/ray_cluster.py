"""Starts or joins Ray, and notices if it dies.

Ray reads its settings at import, so it must first be imported from here.
"""

import contextlib
import ipaddress
import logging
import os
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import psutil
from huggingface_hub import constants

from dragoman.errors import DragomanError, LoadError
from dragoman_serve.deployments.logs import relay_logs
from dragoman_serve.deployments.ray_privacy import LOOPBACK_ONLY, NO_USAGE_STATS, private_settings
from dragoman_serve.launch.watchdog import descendants, kill_all, start_watchdog

# Housekeeping that nothing here reads, or needs so often. It competes with the kernels for cores.
_QUIET = {
    "RAY_enable_metrics_collection": "false",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_SERVE_CONTROL_LOOP_INTERVAL_S": "0.25",
    "REPORTER_UPDATE_INTERVAL_MS": "60000",
    "RAY_worker_niceness": "0",  # by default replicas give way to every other process
}
_SERVE = {
    "RAY_SERVE_THROUGHPUT_OPTIMIZED": "1",
    # The gateway replica opens the public port itself, so Serve needs no proxy and no port.
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "0",
    "RAY_SERVE_ENABLE_HA_PROXY": "0",
    "RAY_SERVE_FORCE_STOP_UNHEALTHY_REPLICAS": "1",  # so that a stuck one's requests are retried
    "RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH": str(1 << 30),  # 32 alternatives pass the 4 MB
}
_OBJECT_STORE_BYTES = 80 << 20  # about Ray's least; requests travel by gRPC and never use it
_KEPT_LOG_BYTES = 256 << 10  # from the end of each of Ray's logs
_LONGEST_TEMP_PATH = 20  # Ray's sockets lie deep below it, and a socket's path has 107 bytes
_LOOK_SECONDS = 1
# Looks are counted, and not seconds, so that a launcher that was itself suspended blames nobody.
_MOST_UNANSWERED_LOOKS = 25


@contextlib.contextmanager
def embedded_ray(*, cpus: int, gpus: int, logs: Path | None = None) -> Iterator[None]:
    """A private one-node Ray. If something fails, the ends of its logs are copied to `logs`."""
    short = len(tempfile.gettempdir()) <= _LONGEST_TEMP_PATH
    folder = Path(tempfile.mkdtemp(prefix="dragoman-", dir=None if short else "/tmp"))
    watchdog = start_watchdog(folder)
    relay_logs(folder)
    ray = _import_ray(private_settings(folder) | _QUIET | _users_folders())
    failed = died = False
    started: set[psutil.Process] = set()
    try:
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=gpus,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=str(folder / "ray"),  # Ray opens this to all users, so it lies within ours
        )
        # Ray's agents outlive their raylet, and are then no longer our descendants.
        started = descendants([psutil.Process()])
        yield
    except Exception as error:
        failed, died = True, isinstance(error, RayDied)
        raise
    finally:
        started |= descendants([psutil.Process()])
        try:
            if not died:
                ray.shutdown()
        finally:
            started = {each for each in started if each.pid != watchdog.pid}
            kill_all(started)
            psutil.wait_procs(started, timeout=3)
            if failed and logs:
                _keep_logs(folder / "ray" / "session_latest" / "logs", logs)
            watchdog.communicate()
            shutil.rmtree(folder, ignore_errors=True)  # in case someone has killed the watchdog


def _keep_logs(source: Path, target: Path) -> None:
    """They replace those of the failure before."""
    with contextlib.suppress(OSError):
        shutil.rmtree(target, ignore_errors=True)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.mkdir(mode=0o700)
        for path in source.rglob("*"):
            if path.is_file() and (size := path.stat().st_size):
                with path.open("rb") as log:
                    log.seek(max(0, size - _KEPT_LOG_BYTES))
                    (target / path.name).write_bytes(log.read())


@contextlib.contextmanager
def joined_ray(address: str) -> Iterator[None]:
    """A cluster that someone else started, of which this machine is a node."""
    local = False
    if address != "auto":
        host, _, port = address.rpartition(":")
        try:  # Ray would keep trying for minutes
            with socket.create_connection((host.strip("[]"), int(port)), timeout=5) as probe:
                local = ipaddress.ip_address(probe.getpeername()[0]).is_loopback
        except (OSError, ValueError, OverflowError) as error:
            raise LoadError(
                f"no Ray cluster answers at {address!r} ({error}); give HOST:PORT, or auto"
            ) from None
    ray = _import_ray(NO_USAGE_STATS | (LOOPBACK_ONLY if local else {}))
    try:
        ray.init(
            address,
            runtime_env={"env_vars": _SERVE},
            logging_level=logging.ERROR,
            log_to_driver=False,
        )
    except Exception as error:  # Ray raises several kinds, one for a wrong token
        raise LoadError(
            f"cannot join the Ray cluster at {address!r}: {' '.join(str(error).split())}"
        ) from None
    died = False
    try:
        yield
    except RayDied:
        died = True
        raise
    finally:
        if not died:
            ray.shutdown()


def _users_folders() -> dict[str, str]:
    """Ray's processes get a home of their own. They must still find the user's models and token,
    and the kernels that Triton and CUDA have compiled."""
    names = ("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE", "HF_TOKEN_PATH")
    folders = {name: getattr(constants, name) for name in names}
    for name, usual in (("TRITON_HOME", "~"), ("CUDA_CACHE_PATH", "~/.nv/ComputeCache")):
        folders[name] = os.environ.get(name) or os.path.expanduser(usual)  # noqa: PTH111
    return {name: str(Path(folder).absolute()) for name, folder in folders.items()}


def _import_ray(variables: dict[str, str]) -> Any:
    if "ray" in sys.modules:
        raise RuntimeError("Ray was imported before its settings were made")
    os.environ.update(_SERVE | variables)
    import ray

    return ray


class RayDied(DragomanError):
    """No call to Ray may be made after this, since it would block."""

    def __init__(self, problem: str, logs: str) -> None:
        super().__init__(f"{problem}; the service must be started again. See {logs}")


def wait_while_ray_lives(logs: str, *, embedded: bool) -> NoReturn:
    """Raises `RayDied`, so that the launcher fails and its supervisor starts it again."""
    import ray

    node, is_member, unanswered = ray.get_runtime_context().get_node_id(), True, 0

    def ask_the_cluster() -> None:
        nonlocal is_member, unanswered
        while True:
            with contextlib.suppress(Exception):
                is_member = any(each["NodeID"] == node and each["Alive"] for each in ray.nodes())
                unanswered = 0
            time.sleep(2 * _LOOK_SECONDS)

    # On a thread, because a call to a dead cluster blocks.
    threading.Thread(target=ask_the_cluster, daemon=True).start()
    own: Any = ray._private.worker._global_node
    while True:
        time.sleep(_LOOK_SECONDS)
        for kind, _ in own.dead_processes() if embedded else ():
            if kind in ("raylet", "gcs_server"):
                raise RayDied(f"Ray's {kind} has died", logs)
        if not is_member:
            raise RayDied("Ray has marked this node as dead", logs)
        if (unanswered := unanswered + 1) > _MOST_UNANSWERED_LOOKS:
            raise RayDied("the Ray cluster no longer answers", logs)
