"""Parse the command line, and turn errors into messages and exit statuses.

The commands themselves are in `commands.py`.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from toksweep.errors import SweepError, explained_os_errors, printable
from toksweep.version import __version__
from toksweep.wording import read_count

_DESCRIPTION = """\
Train many tokenizers on your corpus, measure them, and pick the best.
If the corpus is made of units, such as instructions (A:50) or the atoms of
a molecule ([nH]), the pick is a tokenizer that keeps those units whole."""
_EXAMPLES = """examples:
  Try a sweep on a built-in corpus of instructions:
    toksweep run
  Sweep your own text, for a model of 1 billion parameters:
    toksweep run --corpus lines.txt --parameters 1B
  Sweep one column of a table, and skip what is unlikely to win:
    toksweep run --corpus hiv.csv --set corpus.column=smiles --quick
  Pick again from a finished sweep, with at most 2,000 entries:
    toksweep best results/lines --set select.require.vocab_size.max=2000
  See the tokens of a text:
    toksweep show results/lines "A:50 B:26 C:8"
  Add entries for your text to a pretrained tokenizer:
    toksweep run --corpus lines.txt --set extend.base=openai-community/gpt2
  Compare tokenizers that already exist:
    toksweep compare openai-community/gpt2 tokenizer.json --corpus lines.txt
  Shrink a pretrained tokenizer, and then its model:
    toksweep prune FacebookAI/xlm-roberta-base --corpus lines.txt --write small
    toksweep adapt FacebookAI/xlm-roberta-base small --write model

exit status:
  0 done, 1 no winner or another failure, 2 bad input or config, 130 interrupted"""
_A_TOKENIZER = "a tokenizer.json, its folder, or a name on the hub"


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    passed_on = []
    if words[:1] == ["run"] and "--" in words:
        words, passed_on = words[: words.index("--")], words[words.index("--") + 1 :]
    arguments = _parser().parse_args(words, argparse.Namespace(snakemake=passed_on))
    if argv is None:  # Set the hook only in our own process, not in a program that calls main.
        sys.unraisablehook = _repeat_lost_interrupt
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        from toksweep import commands

        with explained_os_errors():
            status: int = getattr(commands, arguments.command)(arguments)
            sys.stdout.flush()
    except SweepError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        advice = " Finished work is kept; run the same command to go on."
        print(f"Interrupted.{advice if arguments.command == 'run' else ''}", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _repeat_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """Raise a Ctrl-C again if Python discarded it.

    Python discards a KeyboardInterrupt that is raised in a finalizer, or in some of pydantic's Rust
    code, and reports it to `sys.unraisablehook` instead.
    """
    if lost.exc_type is KeyboardInterrupt:
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        # An exception raised inside this hook would be lost too, so a timer raises it just after.
        signal.setitimer(signal.ITIMER_REAL, 0.001)
    else:
        sys.__unraisablehook__(lost)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="toksweep",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"toksweep {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, *, on_sweep: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if on_sweep:
            added.add_argument(
                "sweep",
                type=Path,
                metavar="SWEEP",
                help="the folder of a finished sweep, such as results/NAME",
            )
        return added

    run = command("run", "train many tokenizers and pick the best (a sweep)")
    run.epilog = (
        "Running the same sweep again repeats only the work that is out of date. Arguments after "
        "-- go to Snakemake, as in: toksweep run -- --dry-run"
    )
    run.add_argument(
        "config", nargs="?", type=Path, metavar="CONFIG", help="a YAML file of settings"
    )
    _add_run_options(run, corpus_help="the text: a file, folder or glob; repeat it for several")
    run.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="write the sweep to DIR/<name>; default: results",
    )
    run.add_argument(
        "--quick",
        action="store_true",
        help="finish sooner, by not training tokenizers that are unlikely to win",
    )
    _add_set(run, "units.kind=smiles")
    _add_parameters(run)

    compare = command("compare", "compare existing tokenizers on a text, and look for faults")
    compare.add_argument(
        "tokenizers",
        nargs="+",
        metavar="TOKENIZER",
        help="a tokenizer.json, its folder, a .model or .tiktoken file, or a name on the hub",
    )
    compare.add_argument(
        "--corpus",
        action="append",
        default=[],
        metavar="PATH",
        help="the text to measure on: a file, folder or glob",
    )
    _add_set(compare, "corpus.gold=morphs.tsv")
    compare.add_argument(
        "--json", action="store_true", help="print all figures and findings as JSON"
    )
    compare.add_argument(
        "--report", type=Path, metavar="FILE", help="also write an HTML page with charts"
    )

    prune = command(
        "prune", "remove the entries of a pretrained tokenizer that a text does not need"
    )
    prune.add_argument("base", metavar="BASE", help=_A_TOKENIZER)
    prune.add_argument(
        "--corpus",
        action="extend",
        nargs="+",
        default=[],
        metavar="PATH",
        help="files, folders or globs with the kind of text that the model will read",
    )
    prune.add_argument(
        "--size",
        type=int,
        metavar="N",
        help="how many entries to keep; default: all that the text needs",
    )
    _add_set(prune, "corpus.column=text")
    _add_new_folder(prune)

    adapt = command("adapt", "write a copy of a pretrained model that works with another tokenizer")
    adapt.add_argument("model", metavar="MODEL", help="a model's folder, or its name on the hub")
    adapt.add_argument("tokenizer", metavar="TOKENIZER", help=_A_TOKENIZER)
    _add_new_folder(adapt)

    best = command("best", "pick from a finished sweep by other criteria", on_sweep=True)
    best.add_argument(
        "--objective",
        metavar="METRIC",
        help="rank by this column of leaderboard.csv, such as fertility (tokens for each unit)",
    )
    _add_set(best, "select.require.vocab_size.max=2000")
    _add_parameters(best)
    instead = best.add_mutually_exclusive_group()
    instead.add_argument("--variant", metavar="NAME", help="pick this variant of the leaderboard")
    instead.add_argument(
        "--shortest",
        action="store_true",
        help="pick the shortest sequences that need at most 5%% more bits than the winner",
    )
    best.add_argument("--json", action="store_true", help="print the verdict as JSON")
    best.add_argument(
        "--write", type=Path, metavar="DIR", help="export the picked tokenizer to this folder"
    )
    best.add_argument(
        "--refit",
        action="store_true",
        help="train the winner again on all three splits, into best/full",
    )

    show = command("show", "show how a sweep's best tokenizers split a text", on_sweep=True)
    show.add_argument(
        "text", metavar="TEXT", help="the text to split; if it starts with -, put -- before it"
    )

    reproduce = command(
        "reproduce", "repeat a sweep, and check that the results are the same", on_sweep=True
    )
    _add_run_options(reproduce, corpus_help="where the corpus is now, if it moved")

    ui = command("ui", "open the MLflow UI on this machine")
    ui.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("results"),
        metavar="DIR",
        help="the --out folder of the sweeps; default: results",
    )
    ui.add_argument("--port", type=int, default=5000, help="default: 5000")
    return parser


def _add_run_options(parser: argparse.ArgumentParser, corpus_help: str) -> None:
    parser.add_argument("--corpus", action="append", default=[], metavar="PATH", help=corpus_help)
    parser.add_argument(
        "--cores", type=_cores, metavar="N", help="how many jobs run at once; default: all cores"
    )
    parser.add_argument("--verbose", action="store_true", help="show Snakemake's log")


def _add_set(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"change a setting, such as {example}; the value is YAML",
    )


def _add_new_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--write",
        type=Path,
        required=True,
        metavar="DIR",
        help="where to write: a new or an empty folder",
    )


def _add_parameters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--parameters",
        action="append",
        dest="set",
        type=_parameters_setting,
        metavar="N",
        help="the parameters of the model that you will train, such as 124M or 7B",
    )


def _parameters_setting(text: str) -> str:
    """`--parameters 7B` is short for `--set model.parameters=7000000000`."""
    count = read_count(text) or 0
    if count < 1000:  # A number as small as 7 is surely a mistake for 7B.
        raise argparse.ArgumentTypeError("give a number of 1,000 or more, such as 124M, 7B or 3e8")
    return f"model.parameters={count}"


def _cores(text: str) -> int | None:
    if text == "all":
        return None
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number of at least 1, or all")
    return int(text)
