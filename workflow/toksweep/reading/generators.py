"""Seeded corpora that need no file."""

import dis
import random
import sysconfig
import warnings
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from types import CodeType

from toksweep.config.schema import Generator

INSTRUCTIONS = [f"{opcode}:{operand}" for opcode in "ABCD" for operand in range(100)]
_MOTIF_UNITS = (2, 6)
_NOISE = 0.1  # the chance of a lone instruction in place of a motif


def generate(settings: Generator, seed: int) -> Iterator[str]:
    source = {"motifs": _motifs, "uniform": _uniform, "bytecode": _bytecode}[settings.kind]
    return islice(source(settings, random.Random(seed)), settings.lines)


def _uniform(settings: Generator, rng: random.Random) -> Iterator[str]:
    while True:
        yield " ".join(rng.choices(INSTRUCTIONS, k=settings.units_per_line))


def _motifs(settings: Generator, rng: random.Random) -> Iterator[str]:
    """Generate lines from motifs: short, random sequences of instructions that recur.

    Some motifs are drawn more often than others.
    """
    motifs = [
        rng.choices(INSTRUCTIONS, k=rng.randint(*_MOTIF_UNITS)) for _ in range(settings.motifs)
    ]
    weights = list(accumulate(rank**-0.5 for rank in range(1, len(motifs) + 1)))
    while True:
        line: list[str] = []
        length = settings.units_per_line * rng.uniform(0.5, 1.5)
        while len(line) < length:
            if rng.random() < _NOISE:
                line.append(rng.choice(INSTRUCTIONS))
            else:
                line += rng.choices(motifs, cum_weights=weights)[0]
        yield " ".join(line)


def _bytecode(settings: Generator, rng: random.Random) -> Iterator[str]:
    """One line for each function in the installed Python's standard library."""
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    rng.shuffle(modules)
    for module in modules:
        with warnings.catch_warnings(action="ignore"):
            code = compile(module.read_bytes(), module.name, "exec")
        for function in _nested(code):
            yield " ".join(
                step.opname if step.arg is None else f"{step.opname}:{step.arg}"
                for step in dis.get_instructions(function)
            )


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
