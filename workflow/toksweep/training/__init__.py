"""From marked lines to a tokenizer.json: strategies, algorithms and the libraries that train."""
