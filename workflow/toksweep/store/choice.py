"""The files of an export, such as best/."""

CHOICE = "choice.json"
EXPORTED = ("tokenizer.json", "tokenizer_config.json", "tokenizer.model", "config.yaml", CHOICE)
REFIT = "full"
