"""A result, its folder, and the record of how it was asked for."""
