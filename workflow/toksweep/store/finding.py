"""What an audit found in a tokenizer. `compare` prints it, and choice.json holds the winner's."""

from dataclasses import dataclass

# No short text shows these, so their example is a line of Python.
FILE_CHECKS = ("truncation", "padding", "dropout", "missing_ids", "doubled_ids", "template_ids")


@dataclass(frozen=True)
class Finding:
    check: str
    message: str
    example: str  # A text to encode, except for the FILE_CHECKS.

    @property
    def to_paste(self) -> str:
        """The example as Python, in which no character is invisible."""
        return self.example if self.check in FILE_CHECKS else repr(self.example)
