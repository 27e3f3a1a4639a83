"""From a user's files to three splits, read once for all variants."""
