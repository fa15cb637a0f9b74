# The "tiny" shape of Firefox Translations, in its file format. See docs/training.md.
source: de
target: en
architecture: firefox
vocabulary: 32000
width: 256
heads: 8
feed_forward: 1536
encoder_layers: 6
decoder_layers: 2
epochs: 5
batch_sentences: 64
learning_rate: 3.0e-3
warm_up_steps: 400
weight_decay: 0.05
dropout: 0.1
label_smoothing: 0 # as in Mozilla's own recipe for these models
seed: 1
