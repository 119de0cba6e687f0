"""What is asked: settings, criteria, ways of access and rules."""
