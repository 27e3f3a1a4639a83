# Product names. A unit is a run of letters or of digits, so `1000mg` is `1000` and `mg`.
corpus:
  path: samples/medicines.txt   # made-up names
units:
  kind: alphanumeric
preprocess:
  - lowercase
  - replace: {pattern: '_', with: ' '}
sweep:
  strategies: [whitespace, presplit, atomic]
  vocab_sizes: [640, 1024]
