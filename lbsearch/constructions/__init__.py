"""Families that are given as data, and not as code."""
