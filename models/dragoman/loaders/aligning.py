"""Which cross-attention heads show the source word that is being translated."""

from typing import Any

# By model type, decoder layers, heads and vocabulary, from `python -m loadtests.alignment`.
# A fine-tuned model keeps its parent's shape, and mostly the roles of its heads.
_MEASURED = {("t5", 6, 8, 32128): (3, (0,))}


def aligning_heads_for(
    settings: dict[str, Any], layers: int, heads: int
) -> tuple[int, tuple[int, ...]]:
    """A layer and its heads. An unmeasured model gets all heads of its last layer but one."""
    shape = (settings["model_type"], layers, heads, settings.get("vocab_size", 0))
    return _MEASURED.get(shape, (max(0, layers - 2), tuple(range(heads))))
