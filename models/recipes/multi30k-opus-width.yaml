# OPUS-MT base's width, vocabulary and label smoothing, in one layer on each side, for benchmarks.
source: de
target: en
vocabulary: 58100
width: 512
heads: 8
feed_forward: 2048
encoder_layers: 1
decoder_layers: 1
epochs: 2
batch_sentences: 64
learning_rate: 2.0e-3
warm_up_steps: 150
weight_decay: 0.05
dropout: 0
label_smoothing: 0.1
seed: 1
