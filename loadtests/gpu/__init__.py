"""The GPU benchmark. It needs torch, Triton, transformers and sentencepiece, and no network."""
