"""What flows run on: the Prefect server, tasks, artifacts, notifications and the Dask cluster."""
