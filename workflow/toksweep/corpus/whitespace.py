"""Notice whitespace that may carry meaning, and that preprocessing turns into single spaces."""

import re
from collections import Counter
from collections.abc import Iterator

from toksweep.config.schema import Config
from toksweep.errors import InputError, excerpt
from toksweep.reading.sources import Record
from toksweep.store.reading import counted
from toksweep.units.preprocess import collapse_whitespace

_LINE_BREAK = re.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_INDENTATION = re.compile(r"(?<![^\n\r])(?=  | ?\t)[ \t]++(?=\S)")
_REMEDIES = {
    "line breaks": r"end preprocess with the step {replace: {pattern: '\r?\n|\r', with: ' ⏎ '}}",
    "indentation": r"start preprocess with the step {replace: {pattern: '\t| {2}', with: ' ⇥ '}}",
    "tabs between words": r"""make the tab the delimiter: --set 'units.delimiter="\t"'""",
}


class WhitespaceCheck:
    def __init__(self, config: Config) -> None:
        self._language = config.language
        # Of all whitespace, only a tab can be a delimiter of its own. Any other stands for
        # every kind of whitespace, which is harmless until a unit holds a space.
        delimiter = config.units.delimiter or " "
        self._blank_delimiter = "" if config.language.delimiter or delimiter == " " else delimiter
        self._records: Counter[str] = Counter()
        self._first_place: dict[str, str] = {}

    def check(self, record: Record) -> None:
        if self._blank_delimiter:
            self._refuse_units_with_spaces(record)
        elif not record.text.isprintable() or record.text.startswith("  "):
            for loss in self._losses(record.text):
                self._records[loss] += 1
                self._first_place.setdefault(loss, record.place)

    def warnings(self) -> list[str]:
        return [
            f"the tokenizer will not keep the {loss} of {counted(count, 'record')} (first: "
            f"{self._first_place[loss]}), since each run of whitespace becomes one space. "
            f"If that matters, {_REMEDIES[loss]}"
            for loss, count in self._records.items()
        ]

    def _losses(self, raw: str) -> Iterator[str]:
        """The whitespace of this record that is still there after the user's steps."""
        is_indented = _INDENTATION.search(raw)
        if not (is_indented or "\t" in raw or _LINE_BREAK.search(raw)):
            return
        text = self._after_steps(raw)
        lines = _LINE_BREAK.split(text.strip())
        if len(lines) > 1:
            yield "line breaks"
        if is_indented and ("  " in text or "\t" in text):
            # Indentation is lost if twice as much of it would give the same text.
            deeper = self._after_steps(_INDENTATION.sub(r"\g<0>\g<0>", raw))
            if collapse_whitespace(deeper) == collapse_whitespace(text):
                yield "indentation"
        # A line with tabs but no spaces has the same units whichever the delimiter is.
        elif self._language.spaced and any("\t" in s and " " in s for s in map(str.strip, lines)):
            yield "tabs between words"

    def _after_steps(self, raw: str) -> str:
        text = "".join(self._language.after_steps(raw))
        # A tab that is the delimiter is kept, like any character that is not whitespace.
        return text.replace("\t", ",") if self._language.delimiter == "\t" else text

    def _refuse_units_with_spaces(self, record: Record) -> None:
        fields = self._after_steps(record.text).split(self._blank_delimiter)
        for unit in map(collapse_whitespace, fields):
            if " " in unit:
                raise InputError(
                    f"{record.place}: {excerpt(unit)} would be cut at its space, since "
                    f"units.delimiter {self._blank_delimiter!r} stands for any whitespace. "
                    'Turn it into a tab with a replace step, and set units.delimiter to "\\t".'
                )
