"""The shape of a Transformer, in terms that are the same for every model family."""

from dataclasses import dataclass

from dragoman.kernels.interface import Activation


@dataclass(frozen=True, kw_only=True)
class TransformerConfig:
    vocabulary: int  # of the decoder
    own_source_vocabulary: int | None = None  # if the encoder does not share the decoder's table
    width: int
    heads: int
    head_size: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    max_length: int  # tokens in a source, and in a target
    activation: Activation
    gated: bool = False
    biased: bool  # every matrix has a bias, and norms are layer norms, not RMS norms
    norm_first: bool  # before each sublayer and after each stack, or else after each sublayer
    norm_epsilon: float
    embedding_norm: bool = False  # on each stack's embeddings, once their positions are added
    own_source_positions: bool = False  # if the encoder does not share the decoder's table of them
    position_buckets: int = 0  # of a relative bias. With none, positions are added to embeddings.
    position_reach: int = 0  # distances beyond this share the last bucket
    recurrent: bool = False  # the decoder has a recurrent unit (SSRU) in place of self-attention
    own_start_token: bool = False  # the decoder's table has a row for it, after the vocabulary
    guided: bool = False  # the last layer's first head was trained to show the word translated

    @property
    def inner(self) -> int:
        return self.heads * self.head_size

    @property
    def source_vocabulary(self) -> int:
        return self.own_source_vocabulary or self.vocabulary

    @property
    def sparse(self) -> bool:
        """In the original T5, few of the feed-forward activations are above zero."""
        return self.activation == "relu" and not self.gated and not self.biased

    @property
    def aligning_layer(self) -> int:
        """Its cross-attention best shows the word being translated: docs/how-it-works.md."""
        return self.decoder_layers - 1 if self.guided else max(0, self.decoder_layers - 2)

    @property
    def aligning_shares(self) -> list[float]:
        """Of each of that layer's heads."""
        return [1.0] + [0.0] * (self.heads - 1) if self.guided else [1 / self.heads] * self.heads

    @property
    def remembered_steps(self) -> int:
        """For how many steps a hypothesis holds slots. A recurrent state is read by the next step
        alone, so two sets of slots take turns."""
        return 2 if self.recurrent else self.max_length

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Every weight that a loader must supply. Matrices are [outputs, inputs].

        Constant factors, such as a scale on the logits, are the loader's to fold into the weights.
        """
        width, inner = self.width, self.inner
        attention = {
            "attention.norm": (width,),
            "attention.qkv": (3 * inner, width),
            "attention.out": (width, inner),
        }
        recurrence = {"recurrence.norm": (width,), "recurrence.gates": (2 * width, width)}
        feed_forward = {
            "feed_forward.norm": (width,),
            "feed_forward.up": (self.feed_forward, width),
            **({"feed_forward.gate": (self.feed_forward, width)} if self.gated else {}),
            "feed_forward.down": (width, self.feed_forward),
        }
        encoder_layer = attention | feed_forward
        decoder_layer = {
            **(recurrence if self.recurrent else attention),
            **feed_forward,
            "cross.norm": (width,),
            "cross.q": (inner, width),
            "cross.kv": (2 * inner, width),
            "cross.out": (width, inner),
        }
        shapes: dict[str, tuple[int, ...]] = {"output": (self.vocabulary, width)}
        for stack, count, layer in (
            ("encoder", self.encoder_layers, encoder_layer),
            ("decoder", self.decoder_layers, decoder_layer),
        ):
            if self.norm_first:
                shapes[f"{stack}.norm"] = (width,)
            if self.embedding_norm:
                shapes[f"{stack}.embedding.norm"] = (width,)
            for index in range(count):
                shapes |= {f"{stack}.{index}.{name}": shape for name, shape in layer.items()}
        if self.biased:
            shapes |= {f"{name}.bias": shape[:1] for name, shape in shapes.items()}
        shapes["embedding"] = (self.vocabulary + self.own_start_token, width)
        if self.own_source_vocabulary:
            shapes["source_embedding"] = (self.own_source_vocabulary, width)
        if self.own_source_positions:
            shapes["source_positions"] = (self.max_length, width)
        if not self.position_buckets:
            return shapes | {"positions": (self.max_length, width)}
        buckets = (self.position_buckets, self.heads)
        return shapes | {"encoder.positions": buckets, "decoder.positions": buckets}
