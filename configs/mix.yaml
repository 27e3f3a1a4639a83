# A tokenizer for pretraining on a weighted mix. docs/pretraining.md goes on from here to llama.cpp.
corpus:
  sources:                  # The weights are the shares of the bytes that the model will train on.
    sentences: {path: samples/languages.tsv, column: text, weight: 5}
    hindi: {path: samples/hindi.txt, weight: 3}
    medicines: {path: samples/medicines.txt, weight: 2}
units:
  kind: text
sweep:
  strategies: [bytelevel]   # the only strategy that llama.cpp runs
model:
  task: causal
  chat_template: chatml
  context: 64
  parameters: 200_000       # These two decide the vocabulary size.
  train_tokens: 100_000
