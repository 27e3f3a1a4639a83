"""How to hand a view to each library so that it trains on exactly that text."""
