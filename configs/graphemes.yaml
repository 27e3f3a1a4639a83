# Text in which no token may cut what a reader sees as one character, such as क्षा.
# Where cuts do no harm, leave out `kind`, and toksweep chooses `text` for prose.
corpus:
  path: samples/hindi.txt   # made up from a few sentence patterns
units:
  kind: graphemes
preprocess: [nfc]   # saved in the tokenizer, which then takes either Unicode form
sweep:
  strategies: [whitespace, atomic, bytelevel]
  vocab_sizes: [512, 768]
