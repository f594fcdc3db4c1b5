"""Prefect flows: they run the steps as tasks, in order, and publish the artifacts."""

import os

# Prefect reads these as it is imported, and so do the processes that it starts.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
)


def _exempt_loopback_from_proxy() -> None:
    """Prefect's client would otherwise send its loopback requests, with the password, to `http_proxy`."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if hosts != "*":
        exempt_hosts = dict.fromkeys([*filter(None, hosts.split(",")), "127.0.0.1", "localhost"])
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(exempt_hosts)


_exempt_loopback_from_proxy()
