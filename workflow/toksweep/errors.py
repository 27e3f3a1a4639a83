"""The failures that reach a user as one line, without a traceback."""

import difflib
import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class SweepError(Exception):
    """The work could not be finished. The message names the place, the cause and the way out."""

    exit_status = 1


class InputError(SweepError):
    """The corpus, the config or an argument is at fault."""

    exit_status = 2


def is_panic(error: BaseException) -> bool:
    """Whether the error is a panic in a Rust library, such as `tokenizers`.

    The class of such a panic cannot be imported, so this function checks its name.
    """
    return type(error).__name__ == "PanicException"


def excerpt(text: object, limit: int = 60) -> str:
    """A user's value, quoted and short enough for a message."""
    shown = repr(text)
    return shown if len(shown) <= limit else f"{shown[:limit]}…"


def nearest(word: str, choices: Iterable[str]) -> str:
    """Advice for a misspelled word, such as `Did you mean bpe? Valid: bpe, unigram`."""
    valid = list(choices)
    close = difflib.get_close_matches(word.lower(), valid, n=1, cutoff=0.5)
    return (f"Did you mean {close[0]}? " if close else "") + f"Valid: {', '.join(valid)}"


def no_room(place: object) -> SweepError:
    """The error to raise when the disk is too full to write `place`."""
    return SweepError(
        f"no space left to write {place}. Free some disk space and run the same command; "
        "finished work is kept."
    )


@contextmanager
def explained_os_errors() -> Iterator[None]:
    """Turn an OSError in the block into a SweepError that names the file and the way out."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = error.filename or "the results"
        if error.errno in NO_ROOM:
            raise no_room(place) from error
        raise SweepError(
            f"{place}: {error.strerror or error}. Check the path and its permissions."
        ) from error


def printable(text: str) -> str:
    """Escape control characters and direction overrides, so that the text is safe in a terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
