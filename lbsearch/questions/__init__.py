"""What is asked: settings, criteria, ways of access and rules."""


def whose_rules(setting: str) -> str:
    """For a stored result, which is shown without loading any plugin."""
    return "open problem" if setting == "episodic" else f"{setting} setting"
