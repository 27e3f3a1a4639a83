def unigram_effort(view: View, budget: Budget) -> Effort:
    """The libraries' defaults, or for `fast` fewer seeds and half the EM steps.

    Too few seeds cost up to 15% in bits, and a lower shrinking factor 3%; see docs/performance.md.
    """
    symbols = sum(map(len, view.chunks))
    if not budget.fast or symbols * budget.longest < _CHEAP:
        return Effort()
    seeds = max(20_000, 20 * budget.pieces, symbols // 25)
    return Effort(seed_pieces=min(seeds, Effort.seed_pieces), em_iterations=1)
