"""What a learner meets: the metered environment, its compiled handle, and relabelling."""
