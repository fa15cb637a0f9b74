# One encoder layer and one decoder layer.
source: de
target: en
vocabulary: 6000
width: 128
epochs: 10
batch_sentences: 96
learning_rate: 3.0e-3
warm_up_steps: 600
dropout: 0.1
heads: 8
feed_forward: 512
encoder_layers: 1
decoder_layers: 1
