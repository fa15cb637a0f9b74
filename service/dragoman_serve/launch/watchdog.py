"""Ends Ray's processes if the launcher is killed. Until then it guards their temporary folder."""

import contextlib
import fcntl
import os
import select
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

import psutil

_LOOK_SECONDS = 2
_TOUCH_SECONDS = 3600


def start_watchdog(folder: Path) -> subprocess.Popen[bytes]:
    """It acts when its standard input closes, which the launcher's death does."""
    command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(folder)]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
    )


def descendants(roots: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for root in roots:
        with contextlib.suppress(psutil.NoSuchProcess):
            found.update(root.children(recursive=True))
    return found


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """psutil checks each one's start time, so an id that has been reused is safe."""
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def touch_all(folder: Path) -> None:
    """Ray's token and sockets lie there for as long as the service runs."""
    for path in (folder, *folder.rglob("*")):
        with contextlib.suppress(OSError):
            os.utime(path, follow_symlinks=False)


def _watch(launcher_id: int, folder: str) -> None:
    me, known = psutil.Process(), set[psutil.Process]()
    launcher = [psutil.Process(launcher_id)] if me.ppid() == launcher_id else []
    touched_at = time.monotonic()
    # systemd's clean-up of /tmp spares a locked folder. Other cleaners go by the files' times.
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_SH)
    while not select.select([sys.stdin], [], [], _LOOK_SECONDS)[0]:
        known = {each for each in known if each.is_running()} | descendants(launcher)
        if time.monotonic() - touched_at > _TOUCH_SECONDS:
            touched_at = time.monotonic()
            touch_all(Path(folder))
    kill_all(left := (known | descendants(known)) - {me})
    psutil.wait_procs(left, timeout=3)  # until then, one could still write to the folder
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _watch(int(sys.argv[1]), sys.argv[2])
