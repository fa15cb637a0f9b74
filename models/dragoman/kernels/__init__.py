"""The ops under the Transformer: a torch twin of each, and C behind the same signatures."""
