"""A script that encodes and decodes lines with an export, in `transformers` alone.

It takes the folder as its argument and a JSON list of lines on standard input, and prints the
ids and the decoded text of each line as JSON.
"""

import json
import sys

if __name__ == "__main__":
    # transformers imports PyTorch if it can, which takes seconds and is of no use to a tokenizer.
    sys.modules["torch"] = None  # type: ignore[assignment]

    # AutoTokenizer would choose this same class, but takes twice as long to import.
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast.from_pretrained(sys.argv[1])
    ids = [tokenizer.encode(line) for line in json.load(sys.stdin)]
    json.dump([[line, tokenizer.decode(line)] for line in ids], sys.stdout)
