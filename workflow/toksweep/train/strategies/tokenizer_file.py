"""Until export/ imports this from train/tokenizer_file.py."""

from toksweep.train.tokenizer_file import BYTE_ENTRIES

__all__ = ["BYTE_ENTRIES"]
