"""Give a pretrained model another tokenizer: a pruned, an extended or a newly trained one.

`checkpoint` finds the model's files, `rows` says which old rows each new entry starts from,
`settings` renumbers the token ids in the configs, `tables` finds the tensors that have a row for
each entry, and `weights` rewrites those. `adapter` runs the steps in turn.
"""

from importlib import import_module

from toksweep.errors import InputError


def require_extras() -> None:
    """Raise an InputError unless torch and transformers are installed.

    Call this before importing the modules of this package, which need both.
    """
    for library in ("torch", "transformers"):
        try:
            import_module(library)
        except ImportError:
            raise InputError(
                f"adapt needs {library}. Install the lm and transformers extras: pip install "
                "'.[lm,transformers]' in a clone of toksweep, or pip install torch transformers"
            ) from None
