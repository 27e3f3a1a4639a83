"""Continue a pretrained tokenizer's training, so that every id that it has keeps its meaning.

The pretrained tokenizer is called the *base*. In the order of the work:

- `base` reads it, and `auto_tokenizer` says what transformers makes of its settings.
- `focus` decides which parts of the text to learn from, with the help of `word_list`.
- `pre_tokenizer` stops the base from splitting text that should become one token.
- `blocks` tokenizes those parts with the base.
- `learning` chooses the new entries, and `recurrence` keeps secrets out of them.
- `models` writes the entries into a BPE, Unigram or WordPiece model, with the help of `merges`.

`family` runs all this as the variants of a sweep.
"""
