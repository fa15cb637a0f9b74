"""Saves a model's packed weights, and reads them back without packing anything.

A file is a line of JSON that lays the tensors out, then their bytes, then a checksum of all that.
It is read into huge pages and not mapped, since a step runs through all of it. The checksum is made
of each tensor's CRC-32, so that several threads can read and check.
"""

import json
import math
import os
import zlib
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

from dragoman.kernels.cpu.memory import allocate
from dragoman.kernels.cpu.packing import Panels, SparsePanels
from dragoman.kernels.cpu.screening import Screen
from dragoman.kernels.interface import Packed

PACKING_VERSION = 4  # raise it whenever a loader, the quantiser or a layout gives other bytes
_ALIGNMENT = 64
_READERS = 2
_LONGEST_HEADER = 1 << 22
_TUPLES: dict[str, Callable[..., Packed]] = {
    "Panels": Panels,
    "Screen": Screen,
    "SparsePanels": SparsePanels,
    "tuple": lambda *parts: parts,
}


def write_packed(file: BinaryIO, packed: Mapping[str, Packed]) -> None:
    tensors: list[Tensor] = []
    edges = [0]  # where each tensor starts, and where the last one ends

    def layout_of(value: Packed) -> object:
        if isinstance(value, Tensor):
            tensors.append(value)
            edges.append((start := edges[-1]) + value.nbytes + -value.nbytes % _ALIGNMENT)
            return {
                "dtype": str(value.dtype).removeprefix("torch."),
                "shape": value.shape,
                "start": start,
            }
        if isinstance(value, tuple):
            return {"kind": type(value).__name__, "parts": list(map(layout_of, value))}
        return value

    layout = {name: layout_of(value) for name, value in packed.items()}
    header = json.dumps({"edges": edges, "layout": layout}).encode() + b"\n"
    file.write(header)
    checksums = []
    for tensor in tensors:
        content = tensor.flatten().view(torch.uint8).numpy().data
        padding = bytes(-tensor.nbytes % _ALIGNMENT)
        file.writelines([content, padding])
        checksums.append(zlib.crc32(padding, zlib.crc32(content)))
    file.write(_checksum(header, checksums))


def _checksum(header: bytes, of_tensors: Iterable[int]) -> bytes:
    return zlib.crc32(b"".join([header, *(each.to_bytes(4) for each in of_tensors)])).to_bytes(4)


def read_packed(path: Path) -> dict[str, Packed] | None:
    """None if the file is missing, cut short or damaged."""
    try:
        with path.open("rb") as file, ThreadPoolExecutor(_READERS) as readers:
            header = file.readline(_LONGEST_HEADER)
            about = json.loads(header)
            edges = about["edges"]
            if len(header) + edges[-1] + 4 != os.fstat(file.fileno()).st_size:
                return None
            block = allocate(edges[-1])

            def read(start: int, end: int) -> int:
                with path.open("rb") as own:
                    own.seek(len(header) + start)
                    own.readinto(part := block[start:end].data)
                return zlib.crc32(part)

            file.seek(-4, os.SEEK_END)
            if file.read() != _checksum(header, readers.map(read, edges, edges[1:])):
                return None
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return None
    return {
        name: _value_of(layout, torch.from_numpy(block)) for name, layout in about["layout"].items()
    }


def _value_of(layout: Any, block: Tensor) -> Packed:
    if not isinstance(layout, dict):
        return layout
    if "kind" in layout:
        return _TUPLES[layout["kind"]](*(_value_of(part, block) for part in layout["parts"]))
    dtype, start = getattr(torch, layout["dtype"]), layout["start"]
    return (
        block[start : start + math.prod(layout["shape"]) * dtype.itemsize]
        .view(dtype)
        .view(layout["shape"])
    )
