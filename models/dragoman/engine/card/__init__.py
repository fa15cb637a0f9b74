"""The fast path on a GPU, where searches run on the card. These modules import Triton."""
