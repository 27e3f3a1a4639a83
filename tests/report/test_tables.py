"""The ranking in the terminal."""

from dataclasses import replace

import pytest
from rich.console import Console

from driving import ONE, motif_lines, swept, write_corpus
from toksweep.config.schema import Bounds, Config, Select
from toksweep.report.tables import ranking_table
from toksweep.report.terminal import say_wrapped
from toksweep.selection.choose import choose
from toksweep.store.leaderboard import Row
from toksweep.wording import figure


def row(size, bits, actual=None, strategy="atomic"):
    figures = {"bits_per_unit": bits, "fertility": 1.0, "known_split_rate": 0.0}
    return Row(f"{strategy}-{size}", strategy, "bpe", "", size, actual or size, figures=figures)


def shown(rows):
    titled = ranking_table(rows, choose(rows, Select("bits_per_unit", require={})), Config())
    return titled.title, [str(cell) for cell in titled.table.columns[1].cells]


def test_the_title_counts_the_rows_that_are_shown():
    rows = [row(size, size) for size in range(1, 12)]
    assert shown(rows[:3])[0].startswith("All 3 variants, ranked by")
    assert shown(rows[:1])[0].startswith("The only variant, ranked by")
    title, names = shown([*rows, row(1, 99, strategy="delimiter")])
    assert title.startswith("9 of 12 variants")
    assert names == [*(f"atomic-{size}" for size in range(1, 9)), "delimiter-1"]


def test_the_table_of_extensions_fits_80_columns():
    figures = {"added": 8000, "rare_entries": 1200, "retention": 1, "effective_fertility": 1.25}
    rows = [replace(row(8000, 1), variant="baseline-roberta-base")]
    rows[0].figures.update(figures)
    ranking = choose(rows, Select("effective_fertility", require={}))
    assert Console(width=1000).measure(ranking_table(rows, ranking, Config()).table).maximum <= 80


def test_the_legend_explains_every_column_and_only_the_marks_that_are_used():
    rows = [row(100, 3), row(200, 2, strategy="delimiter")]
    rows[1].figures["known_split_rate"] = 0.25
    select = Select("bits_per_unit", require={"known_split_rate": Bounds(max=0)})
    titled = ranking_table(rows, choose(rows, select), Config())
    place, *columns = titled.table.columns
    assert [str(cell) for cell in place.cells] == ["x1", "*2"]
    headings = {str(column.header).replace("\n", "") for column in columns}
    assert titled.legend.keys() == headings | {"*", "x", "atomic", "delimiter"}


def test_prose_is_wrapped_only_at_a_known_width_and_keeps_an_option_whole(capsys, monkeypatch):
    text = "To search for a size, use --set sweep.vocab_sizes=auto"
    say_wrapped(text, bullet="- ")
    assert capsys.readouterr().out == f"- {text}\n"
    monkeypatch.setenv("COLUMNS", "40")
    say_wrapped(text, bullet="- ")
    assert (
        capsys.readouterr().out == "- To search for a size, use\n  --set sweep.vocab_sizes=auto\n"
    )


def test_a_tokenizer_that_several_sizes_give_is_shown_once():
    title, names = shown([row(100, 3), row(200, 2, actual=150), row(400, 2, actual=150)])
    assert names == ["atomic-200", "atomic-100"]
    assert title.startswith("2 of 3 variants")


@pytest.mark.parametrize(
    ("value", "text"),
    [(1.00014588, "1.000"), (1, "1"), (0.999963124, "0.99996"), (1.0006, "1.001")],
)
def test_a_figure_near_one_is_short_and_never_reads_as_exactly_one(value, text):
    assert figure(value) == text


def test_a_warning_about_the_corpus_is_printed_once(tmp_path):
    write_corpus(tmp_path / "corpus.txt", [f"{line} <|endoftext|>" for line in motif_lines()])
    run = swept(tmp_path, **ONE)
    assert (run.stdout + run.stderr).count("will be learned as ordinary text") == 1
    assert "will be learned as ordinary text" in (run.folder / "report.html").read_text()
