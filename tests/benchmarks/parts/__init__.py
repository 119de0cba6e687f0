"""The parts of speed.py. Each has `run(seed, peers)`, which prints its cases and yields its targets."""
