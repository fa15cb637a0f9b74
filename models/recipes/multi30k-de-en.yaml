# Makes models/checkpoints/multi30k-de-en. docs/training.md says where to get the data.
source: de
target: en
vocabulary: 6000
width: 128
heads: 4
feed_forward: 256
encoder_layers: 4
decoder_layers: 4
epochs: 30
batch_sentences: 96
learning_rate: 3.0e-3
warm_up_steps: 800
weight_decay: 0.05
dropout: 0.2
label_smoothing: 0.1
average_epochs: 4
seed: 1
