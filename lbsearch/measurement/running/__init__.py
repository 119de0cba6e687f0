"""What stands behind `workers.py`: worker processes, clusters, and the journal of finished tasks."""
