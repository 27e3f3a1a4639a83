"""Export the winner of a sweep to a folder, such as best/."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from toksweep.config.convert import plain
from toksweep.config.load import config_text
from toksweep.config.schema import Config, Confirm, Tracking
from toksweep.export.contents import write_contents
from toksweep.export.ownership import is_sweeps_best, own_files, record_in, replace_export
from toksweep.export.refit import refit
from toksweep.export.variant_file import read_variant
from toksweep.measuring.variant import measure_test
from toksweep.selection.choose import without_model
from toksweep.store.choice import CHOICE, CONFIG, REFIT, Choice, Refit, is_whole, write_choice
from toksweep.store.files import file_digest, write_text
from toksweep.store.layout import Layout
from toksweep.store.verdict import Verdict
from toksweep.training.family import Variant, only


def export_choice(verdict: Verdict, config: Config, layout: Layout, folder: Path) -> None:
    """Replace the export in a folder, whole or not at all. With no winner, only the record stays.

    A refit in full/ goes too if it is of another tokenizer, and is made again if it is damaged.
    """
    full = folder / REFIT
    old = own_files(folder, config, layout)
    # Whatever else a user keeps in the sweep's best/full must not stop the sweep.
    has_no_refit = is_sweeps_best(folder, layout) and not (full / CHOICE).exists()
    old_refit = [] if has_no_refit else own_files(full, config, layout)
    is_damaged = bool(old_refit) and not is_whole(full)

    with TemporaryDirectory(prefix="toksweep-") as temporary:
        draft = Path(temporary)
        choice = Choice(**vars(verdict), select=plain(config.select), files={})
        if verdict.variant:
            saved = read_variant(verdict.variant, layout, folder)
            choice = _with_winner(choice, verdict.variant, saved, config, layout, draft)
        write_choice(draft, choice)
        if is_damaged or _is_outdated(record_in(full), choice):
            old += old_refit
        replace_export(old, draft, folder)
    if old_refit and not any(full.iterdir()):
        full.rmdir()
    if is_damaged and verdict.variant:
        refit(verdict.variant, config, layout, full)


def _with_winner(
    choice: Choice, name: str, saved: str, config: Config, layout: Layout, draft: Path
) -> Choice:
    write_text(draft / CONFIG, config_text(_config_of(Variant.named(name), config)))
    # The checks mostly wait for transformers to be imported, so the measuring runs meanwhile.
    with ThreadPoolExecutor(1) as pool:
        contents = pool.submit(write_contents, saved, config, layout.corpus, draft)
        test = measure_test(name, config, layout)
    digest = file_digest(layout.variant(name).tokenizer)
    return replace(choice, tokenizer_sha256=digest, test=test, **vars(contents.result()))


def _config_of(variant: Variant, config: Config) -> Config:
    """A sweep of its own, with nothing in it but this variant."""
    return replace(
        only(variant, config),
        name=f"{config.name}-best",
        baselines=[],
        select=without_model(config.select),
        confirm=Confirm(),
        tracking=Tracking(enabled=config.tracking.enabled),
    )


def _is_outdated(record: Choice | Refit | None, choice: Choice) -> bool:
    """Whether the record in full/ is a refit of another tokenizer, or for another model."""
    wanted = (choice.tokenizer_sha256, choice.task, choice.context)
    return isinstance(record, Refit) and (record.refit_of, record.task, record.context) != wanted
