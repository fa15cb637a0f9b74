"""The one model definition. Rows are tokens, packed with no padding.

Keys and values live in a cache of [decoder layers, slots, 2 * inner]. A slot holds one token,
source or target, and is written once; a `Lookup` says which slots a row attends to.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from dragoman.kernels.interface import HeadMix, Kernels, Lookup, Norm, Packed
from dragoman.nn.config import Config
from dragoman.nn.positions import relative_bias

Weights = Callable[[str], Tensor]  # by the names in `Config.weight_shapes`


class _Part:
    """A part of the model, which reads the weights under its own name."""

    def __init__(self, config: Config, weights: Weights, kernels: Kernels, name: str) -> None:
        self.config = config
        self.kernels = kernels
        self.norm = Norm(kernels.place(weights(f"{name}.norm")), config.norm_epsilon)


class SelfAttention(_Part):
    def __init__(self, config: Config, weights: Weights, kernels: Kernels, name: str) -> None:
        super().__init__(config, weights, kernels, name)
        self.qkv = kernels.pack(weights(f"{name}.qkv"))
        self.out = kernels.pack(weights(f"{name}.out"))

    def __call__(
        self, x: Tensor, lookup: Lookup, bias: Tensor, cache: tuple[Tensor, Tensor] | None = None
    ) -> Tensor:
        """With a (memory, slots) cache the rows are stored in it; without, a slot is a row of x."""
        ops, inner = self.kernels, self.config.inner
        qkv = ops.linear(x, self.qkv, norm=self.norm)
        queries, memory = qkv[:, :inner], qkv[:, inner:]
        if cache is not None:
            ops.store(memory, *cache)
            memory = cache[0]
        context, _ = ops.attend(queries, memory, lookup, heads=self.config.heads, bias=bias)
        return ops.linear(context, self.out, residual=x)


class CrossAttention(_Part):
    def __init__(self, config: Config, weights: Weights, kernels: Kernels, name: str) -> None:
        super().__init__(config, weights, kernels, name)
        self.q = kernels.pack(weights(f"{name}.q"))
        self.out = kernels.pack(weights(f"{name}.out"))

    def __call__(
        self, x: Tensor, memory: Tensor, lookup: Lookup, mix: HeadMix | None
    ) -> tuple[Tensor, Tensor | None]:
        ops = self.kernels
        queries = ops.linear(x, self.q, norm=self.norm)
        context, weights = ops.attend(queries, memory, lookup, heads=self.config.heads, mix=mix)
        return ops.linear(context, self.out, residual=x), weights


class FeedForward(_Part):
    def __init__(self, config: Config, weights: Weights, kernels: Kernels, name: str) -> None:
        super().__init__(config, weights, kernels, name)
        self.up = kernels.pack(weights(f"{name}.up"))
        self.down = kernels.pack(weights(f"{name}.down"), sparse_inputs=True)

    def __call__(self, x: Tensor) -> Tensor:
        hidden = self.kernels.linear(x, self.up, norm=self.norm, relu=True)
        return self.kernels.linear(hidden, self.down, residual=x)


class Encoder(_Part):
    def __init__(self, config: Config, weights: Weights, kernels: Kernels) -> None:
        super().__init__(config, weights, kernels, "encoder")
        table = weights("encoder.positions")
        self.bias = kernels.place(relative_bias(table, config, bidirectional=True))
        self.layers = [
            (
                SelfAttention(config, weights, kernels, f"encoder.{index}.attention"),
                FeedForward(config, weights, kernels, f"encoder.{index}.feed_forward"),
            )
            for index in range(config.encoder_layers)
        ]
        self.projections: list[Packed] = [
            kernels.pack(weights(f"decoder.{index}.cross.kv"))
            for index in range(config.decoder_layers)
        ]

    def __call__(self, x: Tensor, sentences: Lookup, cache: Tensor, slots: Tensor) -> None:
        """Encodes, and stores the keys and values that each decoder layer will attend to."""
        for attention, feed_forward in self.layers:
            x = feed_forward(attention(x, sentences, self.bias))
        for projection, memory in zip(self.projections, cache, strict=True):
            self.kernels.store(self.kernels.linear(x, projection, norm=self.norm), memory, slots)


class Decoder(_Part):
    def __init__(self, config: Config, weights: Weights, kernels: Kernels) -> None:
        super().__init__(config, weights, kernels, "decoder")
        table = weights("decoder.positions")
        self.bias = kernels.place(relative_bias(table, config, bidirectional=False))
        self.layers = [
            (
                SelfAttention(config, weights, kernels, f"decoder.{index}.attention"),
                CrossAttention(config, weights, kernels, f"decoder.{index}.cross"),
                FeedForward(config, weights, kernels, f"decoder.{index}.feed_forward"),
            )
            for index in range(config.decoder_layers)
        ]
        self.output = kernels.output_layer(weights("output"), self.norm)
        shares = torch.full([config.heads], 1 / config.heads)
        self.aligning = HeadMix(kernels.place(shares), config.max_length)

    def __call__(
        self, x: Tensor, history: Lookup, source: Lookup, cache: Tensor, slots: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each row's state, for `output`, and where in its source it looks [rows, max_length].

        Rows may be one step of many targets, or many steps of one.
        """
        for index, (attention, cross, feed_forward) in enumerate(self.layers):
            mix = self.aligning if index == self.config.aligning_layer else None
            x = attention(x, history, self.bias, (cache[index], slots))
            x, weights = cross(x, cache[index], source, mix)
            x = feed_forward(x)
            if weights is not None:
                alignment = weights
        return x, alignment


class Transformer:
    def __init__(self, config: Config, weights: Weights, kernels: Kernels) -> None:
        self.config = config
        self.kernels = kernels
        self.embedding = kernels.pack_table(weights("embedding"))
        self.encoder = Encoder(config, weights, kernels)
        self.decoder = Decoder(config, weights, kernels)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.kernels.embed(tokens, self.embedding)

    @property
    def slot_bytes(self) -> int:
        config = self.config
        return config.decoder_layers * 2 * config.inner * self.kernels.cache_dtype.itemsize

    def new_cache(self, slots: int) -> Tensor:
        shape = (self.config.decoder_layers, slots, 2 * self.config.inner)
        return self.kernels.new_cache(*shape)
