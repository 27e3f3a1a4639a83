"""The leaderboard, the rule that picks from it, and the search for sizes."""
