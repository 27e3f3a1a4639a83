"""Settings whose default depends on the corpus's format."""

from dataclasses import replace

from toksweep.config.schema import Config


def with_corpus_defaults(config: Config) -> Config:
    """Fill `units.kind` and `sweep.kmers` where the user has left them unset."""
    return replace(
        config,
        units=replace(config.units, kind=config.units.kind or "delimited"),
        sweep=replace(config.sweep, kmers=config.sweep.kmers or []),
    )
