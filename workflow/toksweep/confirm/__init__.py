"""Train small language models with the best tokenizers, to check the n-gram model's ranking."""
