"""Pick another winner from a finished sweep, without training, for `toksweep best`."""

from dataclasses import replace

from toksweep.config.chat_template import with_chat_template
from toksweep.config.checks import check_select
from toksweep.config.convert import plain
from toksweep.config.load import Settings, with_settings
from toksweep.config.objectives import LM_BITS, NGRAM_BITS
from toksweep.config.schema import Config
from toksweep.errors import InputError
from toksweep.selection.choose import choose
from toksweep.selection.leaderboard import for_budget, with_model_figures
from toksweep.store.manifest import Results
from toksweep.store.verdict import Verdict
from toksweep.training.extension.family import stored_base
from toksweep.units.roles import with_task_tokens
from toksweep.verdict.doubts import about_new_criteria, about_untrained_sizes
from toksweep.verdict.judge import judge, named_variant
from toksweep.wording import listed


def picked_again(stored: Results, settings: Settings) -> tuple[Results, Verdict]:
    """Pick the winner of a finished sweep again, with these `select` and `model` settings."""
    if not settings:
        return stored, stored.earlier_verdict or judge(stored.rows, stored.config, stored.layout)
    config, rows, layout = _with_new_criteria(stored, settings), stored.rows, stored.layout
    if config.model != stored.config.model:
        stored.require_files()
        rows = for_budget(rows, layout, config)
    elif layout.corpus.summary_file.exists():  # Constraints affect the predicted loss.
        rows = with_model_figures(rows, layout, config)
    results = replace(stored, config=config, rows=rows)
    # The task and the context mainly affect the exported files. So if only they changed, keep the
    # winner that an earlier release picked, as long as it meets the constraints.
    if settings.keys() <= {"model.task", "model.context"} and (kept := stored.earlier_verdict):
        qualified = {row.variant for row in choose(rows, config.select).qualified}
        if kept.variant in qualified:
            return results, kept
    verdict = judge(rows, config, layout)
    doubts = list(about_untrained_sizes(rows, config, layout))
    # A default sweep drops only families that lose by too much for another model size to matter.
    # New criteria can bring them back, and after --quick so can another model.
    if config.select != stored.config.select or (config.sweep.quick and config != stored.config):
        doubts += about_new_criteria(rows)
    return results, replace(verdict, warnings=[*verdict.warnings, *doubts])


def picked_by_name(results: Results, name: str) -> tuple[Results, Verdict]:
    """Make the named variant the winner, for `toksweep best --variant`."""
    config = results.config
    verdict = named_variant(name, results.rows, config, results.layout)
    # Running the export's config.yaml must pick this variant again, so drop the constraints.
    config = replace(config, select=replace(config.select, require={}))
    rows = [row for row in results.rows if row.variant == name]
    return replace(results, config=config, rows=rows), verdict


def _with_new_criteria(results: Results, settings: Settings) -> Config:
    """Apply the settings given to `toksweep best` to a finished sweep's config.

    Raises an InputError for a setting that would require training the tokenizers again.
    """
    stored = results.config
    # Accept a key such as `tolerance` as short for `select.tolerance`.
    settings = {
        f"select.{key}" if key.split(".")[0] in plain(stored.select) else key: value
        for key, value in settings.items()
    }
    for key in settings:
        if key.split(".")[0] not in ("select", "model"):
            raise InputError(
                f"{key}: `best` trains nothing, so only select.* and model.* can be set. "
                "Use `toksweep run`."
            )
    if "select.objective" in settings:
        settings = {"select.follow_model": False} | settings
    config = _with_stored_tokens(with_settings(stored, settings), results)
    wanted = {config.select.objective, *filter(config.select.require.get, config.select.require)}
    results.require_figures(wanted | {NGRAM_BITS} if config.model.train_tokens else wanted)
    check_select(config, confirmed=any(row.has(LM_BITS) for row in results.rows))
    return config


def _with_stored_tokens(config: Config, results: Results) -> Config:
    """Return the config with the special tokens for a changed task or chat template.

    Raises an InputError if the sweep's tokenizers were trained without one of those tokens.
    """
    stored = results.config
    tokens, model = with_task_tokens(stored.special_tokens, stored.model.task), config.model
    if is_new_task := model.task != stored.model.task:  # The tokens that the old task added stay.
        config = replace(config, special_tokens=tokens)
    if model.chat_template != stored.model.chat_template:
        config = with_chat_template(config, may_add_markers=True)
    needed = with_task_tokens(config.special_tokens, model.task)
    missing = [token for token in needed if token not in tokens]
    if missing and stored.extend.base:
        results.require_files()
        of_base = stored_base(stored, results.layout.corpus).added_tokens
        missing = [token for token in missing if token not in of_base]
    if missing:
        setting = f"model.task: {model.task}" if is_new_task else "model.chat_template"
        raise InputError(
            f"{setting} needs a special token that these tokenizers lack ({listed(missing)}). "
            "Set it with `toksweep run`."
        )
    return config
