"""The encoder-decoder Transformer, written in the ops of `dragoman.kernels`."""
