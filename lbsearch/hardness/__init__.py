"""Exact measures of how hard one MDP is, and of how hard its siblings are to tell from it."""
