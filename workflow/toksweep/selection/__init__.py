"""Build the leaderboard, pick the winner from it, and decide which variants are worth training."""
