"""Show a sweep's results, as a page and in the terminal."""
