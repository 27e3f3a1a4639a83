"""Train tokenizers: the strategies, algorithms and libraries that make a tokenizer.json."""
