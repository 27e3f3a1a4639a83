"""Choose a winner from a leaderboard, and say how far the choice can be trusted."""
