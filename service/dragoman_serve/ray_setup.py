"""Every departure from Ray's defaults. Ray reads its settings at import, so import it from here on.

An embedded Ray must contact no outside address, listen only on loopback, and leave nothing behind.
"""

import contextlib
import logging
import os
import secrets
import shutil
import site
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

_PRIVACY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise Ray finds its address by way of a public resolver, and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_AUTH_MODE": "token",
}
_SERVE = {
    "RAY_SERVE_THROUGHPUT_OPTIMIZED": "1",
    # The gateway replica opens the public port itself, so Serve needs no proxy and no port.
    "RAY_SERVE_ENABLE_DIRECT_INGRESS": "0",
    "RAY_SERVE_ENABLE_HA_PROXY": "0",
    "RAY_SERVE_REPLICA_GRPC_MAX_MESSAGE_LENGTH": str(1 << 30),  # 32 alternatives pass the 4 MB
}
_OBJECT_STORE_BYTES = 80 << 20  # about Ray's least; requests travel by gRPC and never use it
_LONGEST_TEMP_PATH = 24  # Ray's sockets lie deep below it, and a socket's path has 107 bytes


@contextlib.contextmanager
def embedded_ray(*, cpus: int, gpus: int) -> Iterator[Path]:
    """A private one-node Ray. Yields its folder, which is kept only if something fails."""
    if "ray" in sys.modules:
        raise RuntimeError("Ray was imported before its settings were made")
    short = len(tempfile.gettempdir()) <= _LONGEST_TEMP_PATH
    folder = Path(tempfile.mkdtemp(prefix="dragoman-", dir=None if short else "/tmp"))
    # Ray probes the clouds' metadata addresses unless ~/ray_bootstrap_config.yaml exists, and it
    # writes its token to ~/.ray. So its processes get a home of their own.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    (folder / ".ray").mkdir()
    (folder / ".ray" / "auth_token").write_text(secrets.token_hex(32))  # the folder is private
    os.environ.update(_PRIVACY | _SERVE, PYTHONUSERBASE=site.getuserbase(), HOME=str(folder))
    os.environ["no_grpc_proxy"] = "127.0.0.1,localhost"  # noqa: SIM112 - gRPC's own spelling
    import ray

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
        _stop(ray)
        if not failed:
            shutil.rmtree(folder, ignore_errors=True)


def _stop(ray: Any) -> None:
    # Listed first: Ray's agents outlive their parent, and are then no longer our descendants.
    descendants = psutil.Process().children(recursive=True)
    try:
        ray.shutdown()
    finally:
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(descendants, timeout=3)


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
