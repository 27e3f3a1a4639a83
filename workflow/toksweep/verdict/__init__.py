"""The verdict: the sentences that tell the user which tokenizer won, why, and what to do next."""
