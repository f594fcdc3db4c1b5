"""Progress reporting, child processes and executors."""
