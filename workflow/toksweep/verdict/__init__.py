"""The sentences that a user reads: who won, what else is worth knowing, and what to doubt."""
