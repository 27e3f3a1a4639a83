"""Export a sweep's winner to best/ or to a folder that the user names.

A *refit* is the winner trained again on all splits. It is exported to the subfolder full/.
"""

import shutil
from dataclasses import replace
from pathlib import Path

from tokenizers import Tokenizer

from toksweep.config.convert import plain
from toksweep.config.load import config_text
from toksweep.config.schema import Config, Confirm, Tracking
from toksweep.export.contents import write_contents
from toksweep.export.new_folder import draft_folder
from toksweep.export.ownership import own_files, replace_files, require_writable
from toksweep.export.previous import is_sweeps_best, replace_best
from toksweep.export.refit import write_refit
from toksweep.measuring.variant import measure_test
from toksweep.selection.choose import without_model
from toksweep.store.choice import (
    CHOICE,
    CONFIG,
    REFIT,
    Choice,
    Refit,
    exported_names,
    is_whole,
    record_in,
    write_choice,
)
from toksweep.store.files import damaged, file_digest, read_record, write_text
from toksweep.store.layout import Layout
from toksweep.store.manifest import Manifest
from toksweep.store.verdict import Verdict
from toksweep.training.names import Variant, only


def export_choice(verdict: Verdict, config: Config, layout: Layout, folder: Path) -> None:
    """Export the chosen tokenizer to a folder. If this fails, the folder is left unchanged.

    With no winner, only choice.json is written. An existing refit (the winner trained again on all
    splits, in full/) is kept only if it was made from the same tokenizer.
    """
    full, is_best = folder / REFIT, is_sweeps_best(folder, layout)
    require_writable(folder, config, layout)
    with draft_folder() as draft:
        choice = Choice(**vars(verdict), select=plain(config.select), files={})
        if verdict.variant:
            saved = _read_variant(verdict.variant, layout, must_be_recorded=not is_best)
            choice = _with_winner(choice, verdict.variant, saved, config, layout, draft)
        write_choice(draft, choice)
        keeps_refit = (full / CHOICE).exists() and not _is_outdated(record_in(full), choice)
        if keeps_refit and is_whole(full):
            _copy_export(full, draft / REFIT)
        elif keeps_refit and verdict.variant:
            write_refit(verdict.variant, config, layout, draft / REFIT)
        if is_best:
            replace_best(draft, layout)
        else:
            replace_files([*own_files(folder), *own_files(full)], draft, folder)


def export_refit(name: str, config: Config, layout: Layout, folder: Path) -> None:
    """Train the variant again on all splits, and export it to the folder's full/ subfolder.

    If this fails, the folder is left unchanged.
    """
    is_best = is_sweeps_best(folder, layout)
    # Check the folder and the variant first, because training may take a long time.
    require_writable(folder, config, layout)
    _read_variant(name, layout, must_be_recorded=not is_best)
    with draft_folder() as draft:
        write_refit(name, config, layout, draft / REFIT)
        if is_best:
            _copy_export(folder, draft)
            replace_best(draft, layout)
        else:
            replace_files(own_files(folder / REFIT), draft, folder)


def _copy_export(source: Path, draft: Path) -> None:
    for name in exported_names(source):
        if (source / name).is_file():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / name, draft / name)


def _read_variant(name: str, layout: Layout, *, must_be_recorded: bool) -> str:
    """The text of a variant's tokenizer.json. Raises an error if the file is damaged.

    With `must_be_recorded`, the file must also match its digest in manifest.json. Pass False while
    the sweep is running, because manifest.json may then still describe the previous run.
    """
    file = layout.variant(name).tokenizer
    try:
        saved = file.read_text(encoding="utf-8")
        Tokenizer.from_str(saved)
    except PermissionError:
        raise
    except Exception as error:  # `tokenizers` raises plain Exception.
        raise damaged(file) from error
    if must_be_recorded and layout.manifest.exists():
        recorded = read_record(layout.manifest, Manifest).tokenizers
        if recorded.get(name) != file_digest(file):
            raise damaged(file)
    return saved


def _with_winner(
    choice: Choice, name: str, saved: str, config: Config, layout: Layout, draft: Path
) -> Choice:
    """Write the winner's files, and return `choice` with its test results and checks added."""
    write_text(draft / CONFIG, config_text(_config_of(Variant.named(name), config)))
    test, audit = measure_test(name, config, layout)
    return replace(
        choice,
        tokenizer_sha256=file_digest(layout.variant(name).tokenizer),
        test=test,
        audit=audit,
        **vars(write_contents(saved, config, layout.corpus, draft)),
    )


def _config_of(variant: Variant, config: Config) -> Config:
    """A config that trains only this variant, so that the user can reproduce the export."""
    return replace(
        only(variant, config),
        name=f"{config.name}-best",
        baselines=[],
        select=without_model(config.select),
        confirm=Confirm(),
        tracking=Tracking(enabled=config.tracking.enabled),
    )


def _is_outdated(record: Choice | Refit | None, choice: Choice) -> bool:
    """Whether the tokenizer in full/ no longer matches the winner or the model's settings.

    full/ holds a winner that was trained again on all splits, and `record` is its choice.json.
    """
    if not isinstance(record, Refit):
        return False
    wanted = (choice.tokenizer_sha256, choice.task, choice.context, choice.chat_template)
    return (record.refit_of, record.task, record.context, record.chat_template) != wanted
