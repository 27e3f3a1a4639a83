"""Which class `AutoTokenizer` picks for each model, read from the installed transformers.

toksweep runs without transformers, so it keeps these facts in a file. After an upgrade of
transformers, `python tests/auto_tokenizer_table.py` writes that file again.
"""

import json
from pathlib import Path

TABLE = Path(__file__).parents[1] / "workflow/toksweep/training/extension/auto_tokenizer.json"


def table():
    from transformers.models.auto import tokenization_auto as auto

    # Mistral's own class is used only with its `tekken.json`, which an export does not have.
    general = ("TokenizersBackend", "MistralCommonBackend")
    classes = {
        model_type: "PreTrainedTokenizerFast" if name in general else name.removesuffix("Fast")
        for model_type, name in sorted(auto.TOKENIZER_MAPPING_NAMES.items())
        if name
    }
    return {
        "class_of_model_type": classes,
        "model_types_with_fixed_class": sorted(auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS),
        "models_with_general_class": auto.MODEL_IDS_TO_TOKENIZERS_BACKEND,
    }


if __name__ == "__main__":
    TABLE.write_text(json.dumps(table(), indent=1) + "\n")
