"""The ops and the search for a GPU, in Triton. docs/gpu.md describes how they fit together."""
