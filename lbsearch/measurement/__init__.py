"""From replicates to a verdict: N(H), its exponent, and the audit."""
