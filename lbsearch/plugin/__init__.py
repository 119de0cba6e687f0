"""What plugins are made of: hooks, families, learners, parameters and the metered environment."""
