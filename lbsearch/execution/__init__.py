"""Where tasks run, and which finished ones can be used again."""
