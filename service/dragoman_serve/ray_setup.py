"""Starts or joins Ray. It reads its settings at import, so it must first be imported from here.

An embedded Ray must contact no outside address, listen only on loopback, and leave nothing behind.
"""

import contextlib
import ipaddress
import logging
import os
import secrets
import shutil
import site
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from dragoman.errors import LoadError
from dragoman_serve.logs import relay_logs
from dragoman_serve.watchdog import descendants, kill_all, start_watchdog

_PRIVACY = {"RAY_USAGE_STATS_ENABLED": "0"}
_LOOPBACK = {
    # Otherwise Ray finds its address by way of a public resolver, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "no_grpc_proxy": "127.0.0.1,localhost",
}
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
_LONGEST_TEMP_PATH = 24  # Ray's sockets lie deep below it, and a socket's path has 107 bytes


def private_settings(home: Path) -> dict[str, str]:
    """Variables for Ray's processes that keep them to this machine. Fills `home` for them."""
    # Ray probes the clouds' metadata addresses unless ~/ray_bootstrap_config.yaml exists, and it
    # writes its token to ~/.ray. So its processes get a home of their own.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    (home / ".ray").mkdir(mode=0o700)
    (home / ".ray" / "auth_token").touch(mode=0o600)
    (home / ".ray" / "auth_token").write_text(secrets.token_hex(32))
    return (
        _PRIVACY
        | _LOOPBACK
        | {
            "RAY_AUTH_MODE": "token",
            "HOME": str(home),
            "PYTHONUSERBASE": site.getuserbase(),
        }
    )


@contextlib.contextmanager
def embedded_ray(*, cpus: int, gpus: int) -> Iterator[Path]:
    """A private one-node Ray. Yields its folder, which is kept only if something fails."""
    short = len(tempfile.gettempdir()) <= _LONGEST_TEMP_PATH
    folder = Path(tempfile.mkdtemp(prefix="dragoman-", dir=None if short else "/tmp"))
    watchdog = start_watchdog(folder)
    relay_logs(folder)
    ray = _import_ray(private_settings(folder) | _QUIET)
    failed = False
    try:
        ray.init(
            address="local",
            num_cpus=cpus,
            num_gpus=gpus,
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=str(folder),
        )
        yield folder
    except Exception:
        failed = True
        raise
    finally:
        # Listed first: Ray's agents outlive their parent, and are then no longer our descendants.
        started = descendants([psutil.Process()])
        try:
            ray.shutdown()
        finally:
            kill_all(started)
            watchdog.communicate()
            psutil.wait_procs(started, timeout=3)
        if not failed:
            shutil.rmtree(folder, ignore_errors=True)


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
    ray = _import_ray(_PRIVACY | (_LOOPBACK if local else {}))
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
    try:
        yield
    finally:
        ray.shutdown()


def _import_ray(variables: dict[str, str]) -> Any:
    if "ray" in sys.modules:
        raise RuntimeError("Ray was imported before its settings were made")
    os.environ.update(_SERVE | variables)
    import ray

    return ray


def confine_replica_port() -> None:
    """Makes this replica's gRPC server listen on its node's address, and not on every interface.

    Serve has no setting for it, and binds the port just after the deployment's constructor.
    """
    import ray
    from ray._common.network_utils import build_address
    from ray._common.tls_utils import add_port_to_grpc_server
    from ray.serve._private import replica

    address = build_address(ray.util.get_node_ip_address(), 0)
    replica.add_port_to_grpc_server = lambda server, _: add_port_to_grpc_server(server, address)
