"""Check the cheap pick with small trained language models."""
