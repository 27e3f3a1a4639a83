"""Export a chosen tokenizer as a folder that can be loaded without toksweep."""
