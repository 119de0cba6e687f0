"""Checks a theorem, with the standard library alone and in exact arithmetic. docs/lemmas.md has the proofs.

A copy of this folder runs anywhere: `python -m theorem_checker FILE`.
"""
