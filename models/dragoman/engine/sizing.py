"""How large a batch and a cache the engine gets on its device."""

import math

import torch

from dragoman.engine.scheduler import BatchBudget
from dragoman.kernels.cuda.triton_kernels import TritonKernels
from dragoman.nn.config import TransformerConfig
from dragoman.nn.transformer import Transformer
from dragoman.options import MAX_WIDTH
from dragoman.options.runtime import RuntimeOptions

_CPU_ROWS, _CPU_CACHE_MEGABYTES = 128, 200
# With a small decoder, the Python around a step costs as much as many rows, and a step is brief.
_SMALL_DECODER_ROWS = 384
_SMALL_DECODER_WEIGHTS, _SMALL_VOCABULARY = 8 << 20, 1 << 16
_GPU_ROWS, _GPU_ENCODER_TOKENS = 1024, 8192
_LARGE_CARD_BYTES = 36 << 30  # such a card is fast enough to need twice the rows
_GPU_CACHE_SHARE = 0.5  # of what the weights leave; logits and graphs need the rest
_SLOTS_A_ROW = 128  # about what a news sentence reserves, so more would go unused
_NODE_BYTES = 44  # of a search tree on the card, beside the node's alignment


def budget_for(model: Transformer, runtime: RuntimeOptions) -> BatchBudget:
    config, device = model.config, model.kernels.device
    on_gpu, is_resident = device.type == "cuda", isinstance(model.kernels, TritonKernels)
    free, total = torch.cuda.mem_get_info(device) if on_gpu else (0, 0)
    gpu_rows = _GPU_ROWS * (1 + (total >= _LARGE_CARD_BYTES))
    cpu_rows = _SMALL_DECODER_ROWS if _has_small_decoder(config) else _CPU_ROWS
    rows = runtime.batch_rows or (gpu_rows if on_gpu else cpu_rows)
    standby_rows = rows // 2 * is_resident
    if on_gpu and runtime.cache_megabytes is None:
        room = min(free, runtime.gpu_share * total - torch.cuda.memory_reserved(device))
        affordable = int(room * _GPU_CACHE_SHARE) // slot_bytes(model)
        slots = min(affordable, (rows + standby_rows) * _SLOTS_A_ROW)
    else:
        slots = ((runtime.cache_megabytes or _CPU_CACHE_MEGABYTES) << 20) // slot_bytes(model)
    return BatchBudget(
        rows=rows,
        standby_rows=standby_rows,
        slots=max(slots, config.max_length * (1 + MAX_WIDTH)),
        encoder_tokens=max(config.max_length, _GPU_ENCODER_TOKENS * on_gpu),
        # On a GPU, a pass of the encoder costs little more for many sentences than for one.
        group_rows=rows // 8 * on_gpu,
        remembered_steps=config.max_length if is_resident else config.remembered_steps,
    )


def _has_small_decoder(config: TransformerConfig) -> bool:
    shapes = config.weight_shapes().items()
    weights = sum(math.prod(shape) for name, shape in shapes if name.startswith("decoder."))
    return weights <= _SMALL_DECODER_WEIGHTS and config.vocabulary <= _SMALL_VOCABULARY


def slot_bytes(model: Transformer) -> int:
    """Where the search runs on the card, a slot also holds a node and its alignment."""
    search = _NODE_BYTES + model.config.max_length * torch.float32.itemsize
    return model.slot_bytes + search * isinstance(model.kernels, TritonKernels)
