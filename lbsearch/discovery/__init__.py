"""From rules alone to a construction: a grammar, an estimate of each bound, a search, and a proof."""
