"""Run each library's trainer so that it sees exactly the given text, with no changes of its own."""
