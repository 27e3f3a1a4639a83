def print_tables(t): pass
