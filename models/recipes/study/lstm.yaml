# A bidirectional LSTM with one hand-over vector, the size of transformer-1.yaml.
source: de
target: en
vocabulary: 6000
width: 128
epochs: 10
batch_sentences: 96
learning_rate: 3.0e-3
warm_up_steps: 600
dropout: 0.1
architecture: lstm
lstm_size: 98
