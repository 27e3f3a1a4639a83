"""Continue a pretrained tokenizer's training, so that every id that it has keeps its meaning.

`base` reads the tokenizer, `auto_tokenizer` says what transformers makes of its settings, `focus`
says what to learn from, `pre_tokenizer` lifts the limits that stand in the way, `learning` finds
the entries, and `models` writes them into each kind of model.
"""
