"""Studies: the study file, the Optuna loop, confirmation and storage."""
