"""The search: its space, objectives, Optuna loop, confirmation and storage."""
