"""Train small language models on the best tokenizers, to check the n-gram model's pick."""
