"""Find a corpus's files and read them as records, such as lines, cells or chat messages."""
