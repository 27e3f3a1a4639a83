"""Encode lines with any tokenizer's file, and find where each token lies in the text."""
