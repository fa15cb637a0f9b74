"""Reads and writes Marian's binary model file.

The file is little-endian, and holds in order:

1. Its version, 1, and its number of items, as 64-bit integers.
2. Four more for each item: the length of its name, its type, its rank and the length of its data.
3. The names, each ending in a zero byte, and then the shapes, as 32-bit integers.
4. A 64-bit count of padding bytes, and those bytes, up to a multiple of 256.
5. Each item's data. An int8 matrix is followed by one float32 that its values are divided by. Its
   shape is given as inputs by outputs, but its values lie output by output, except in an embedding
   table.

The item `special:model.yml` holds the settings. Items that end in `_QuantMultA` are fixed scales
for each matrix's input. We do not read them, because we scale each row by itself.
"""

import io
import math
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dragoman.checkpoint_files import damaged, unzipped
from dragoman.errors import LoadError, brief

BYTES, FLOAT16, FLOAT32, QUANTIZED8, QUANTIZED16 = 0x101, 0x402, 0x404, 0x4101, 0x4102
_DTYPES = {BYTES: "i1", FLOAT16: "<f2", FLOAT32: "<f4", QUANTIZED8: "i1", QUANTIZED16: "<i2"}
_VERSION, _ALIGNMENT = 1, 256
_MOST_ITEMS, _LONGEST_NAME, _HIGHEST_RANK = 10_000, 1000, 8
LARGEST_FILE = 2 << 30  # thirty times the largest that is published
_CHUNK = 1 << 20


class Item(NamedTuple):
    kind: int
    shape: tuple[int, ...]
    start: int  # of its data, counted from the first item's

    @property
    def is_quantized(self) -> bool:
        return self.kind in (QUANTIZED8, QUANTIZED16)

    @property
    def size(self) -> int:
        """Bytes, without padding. Quantized values are followed by their float32 multiplier."""
        values = math.prod(self.shape) * np.dtype(_DTYPES[self.kind]).itemsize
        return values + 4 * self.is_quantized


def is_transposed(name: str, kind: int) -> bool:
    """Whether the values lie in the other order than the item's shape says."""
    return kind in (QUANTIZED8, QUANTIZED16) and "Wemb" not in name


class MarianBinary:
    """A plain file is read item by item. A gzipped one cannot be, and is held in memory."""

    def __init__(self, path: Path) -> None:
        self.path, self._unzipped = path, bytearray()
        with unzipped(path) as file:
            self.items, size = self._read_header(file)
            self._data_start = file.tell()
            if path.suffix != ".gz":
                found = file.seek(0, io.SEEK_END) - self._data_start
            else:  # It is read to its end, where gzip's checksum is.
                while len(self._unzipped) <= size + _ALIGNMENT and (chunk := file.read(_CHUNK)):
                    self._unzipped += chunk
                found = len(self._unzipped)
        if not size <= found <= size + _ALIGNMENT:
            raise damaged(path, f"its header gives {size} bytes of weights, and it has {found}")

    def _read_header(self, file: io.BufferedIOBase) -> tuple[dict[str, Item], int]:
        def take(size: int) -> bytes:
            if len(content := file.read(size)) < size:
                raise damaged(self.path, "it ends within its header")
            return content

        def within(what: str, value: int, highest: int, lowest: int = 1) -> int:
            if not lowest <= value <= highest:
                raise damaged(self.path, f"its header gives {value} as {what}")
            return value

        version, count = struct.unpack("<2Q", take(16))
        if version != _VERSION:
            raise damaged(self.path, f"it does not start as a Marian file of version {_VERSION}")
        table = take(32 * within("the number of tensors", count, _MOST_ITEMS))
        headers = list(struct.iter_unpack("<4Q", table))  # name's length, kind, rank, data's length
        names = [take(within("a name's length", header[0], _LONGEST_NAME)) for header in headers]
        items, size = {}, 0
        for stored_name, (_, kind, rank, length) in zip(names, headers, strict=True):
            name = stored_name.rstrip(b"\0").decode(errors="replace")
            shape = struct.unpack(f"<{within('a rank', rank, _HIGHEST_RANK)}i", take(4 * rank))
            if kind not in _DTYPES:
                raise LoadError(f"{self.path}: {brief(name)} has the unknown type {kind:#x}")
            items[name] = item = Item(kind, shape, size)
            if min(shape) < 1 or not item.size <= length <= item.size + 2 * _ALIGNMENT:
                raise damaged(self.path, f"{brief(name)} has shape {shape} and {length} bytes")
            size += length
        take(within("its padding", struct.unpack("<Q", take(8))[0], _ALIGNMENT, lowest=0))
        return items, within("the size of its weights", size, LARGEST_FILE)

    def raw(self, name: str) -> bytes:
        item = self.items[name]
        if self._unzipped:
            return bytes(memoryview(self._unzipped)[item.start : item.start + item.size])
        with unzipped(self.path) as file:
            file.seek(self._data_start + item.start)
            if len(content := file.read(item.size)) < item.size:
                raise damaged(self.path, "it was cut short after it was opened")
            return content

    def read(self, name: str) -> Tensor:
        """A new float32 tensor of the item's shape."""
        item, content = self.items[name], self.raw(name)
        stored = np.frombuffer(content, _DTYPES[item.kind], math.prod(item.shape))
        values = torch.from_numpy(stored.astype(np.float32))
        if item.is_quantized:
            if not (multiplier := struct.unpack("<f", content[-4:])[0]) > 0:
                raise damaged(self.path, f"the multiplier of {name} is {multiplier}")
            values /= multiplier
        if not all(map(math.isfinite, values.aminmax())):
            raise damaged(self.path, f"{name} holds values that are not numbers")
        if is_transposed(name, item.kind):
            return values.view(item.shape[::-1]).transpose(0, -1)
        return values.view(item.shape)


def write_marian_binary(path: Path, items: Mapping[str, tuple[int, Tensor]]) -> None:
    """`items` has each name's kind and values."""
    names = [name.encode() + b"\0" for name in items]
    blocks = [_block(name, *item) for name, item in items.items()]
    header = struct.pack("<2Q", _VERSION, len(items))
    for name, (kind, values), block in zip(names, items.values(), blocks, strict=True):
        header += struct.pack("<4Q", len(name), kind, values.dim(), len(block))
    header += b"".join(names)
    header += b"".join(struct.pack(f"<{v.dim()}i", *v.shape) for _, v in items.values())
    padding = _ALIGNMENT - (len(header) + 8) % _ALIGNMENT
    path.write_bytes(b"".join([header, struct.pack("<Q", padding), bytes(padding), *blocks]))


def _block(name: str, kind: int, values: Tensor) -> bytes:
    values, ending = values.detach().cpu(), b""
    if kind in (QUANTIZED8, QUANTIZED16):
        multiplier = (127 if kind == QUANTIZED8 else 1024) / (float(values.abs().max()) or 1)
        values, ending = (values * multiplier).round(), struct.pack("<f", multiplier)
    if is_transposed(name, kind):
        values = values.T
    content = values.numpy().astype(_DTYPES[kind]).tobytes() + ending
    return content + bytes(-len(content) % _ALIGNMENT)
