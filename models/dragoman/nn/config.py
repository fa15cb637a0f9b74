"""The shape of a Transformer, in terms that are the same for every model family."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Config:
    vocabulary: int
    width: int
    heads: int
    head_size: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    norm_epsilon: float
    max_length: int  # tokens in a source, and in a target
    position_buckets: int
    position_reach: int  # distances beyond this share the last bucket

    @property
    def inner(self) -> int:
        return self.heads * self.head_size

    @property
    def aligning_layer(self) -> int:
        """Its heads' mean cross-attention best shows the word being translated: docs/text.md."""
        return max(0, self.decoder_layers - 2)

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Every weight that a loader must supply. Matrices are [outputs, inputs].

        Constant factors, such as a scale on the logits, are the loader's to fold into the weights.
        """
        width, inner = self.width, self.inner
        encoder_layer = {
            "attention.norm": (width,),
            "attention.qkv": (3 * inner, width),
            "attention.out": (width, inner),
            "feed_forward.norm": (width,),
            "feed_forward.up": (self.feed_forward, width),
            "feed_forward.down": (width, self.feed_forward),
        }
        decoder_layer = encoder_layer | {
            "cross.norm": (width,),
            "cross.q": (inner, width),
            "cross.kv": (2 * inner, width),
            "cross.out": (width, inner),
        }
        shapes: dict[str, tuple[int, ...]] = {
            "embedding": (self.vocabulary, width),
            "output": (self.vocabulary, width),
        }
        for stack, count, layer in (
            ("encoder", self.encoder_layers, encoder_layer),
            ("decoder", self.decoder_layers, decoder_layer),
        ):
            shapes[f"{stack}.positions"] = (self.position_buckets, self.heads)
            shapes[f"{stack}.norm"] = (width,)
            for index in range(count):
                shapes |= {f"{stack}.{index}.{name}": shape for name, shape in layer.items()}
        return shapes
