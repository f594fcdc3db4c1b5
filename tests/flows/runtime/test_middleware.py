import sqlite3

import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from mediastance.flows.runtime import middleware


@pytest.mark.parametrize(("failure_count", "expected_status"), [(0, 201), (2, 201), (3, 503)])
def test_a_request_is_repeated_while_the_database_is_busy(monkeypatch, failure_count, expected_status):
    monkeypatch.setattr(middleware, "RETRY_DELAYS_SECONDS", (0, 0))
    bodies = []

    async def create_run(request):
        bodies.append(await request.body())
        if len(bodies) <= failure_count:
            raise sqlite3.OperationalError("database is locked")
        return Response(status_code=201)

    # Prefect's server also answers 503 from its handler of all exceptions.
    handlers = {Exception: lambda request, error: Response(status_code=503)}
    app = Starlette(routes=[Route("/", create_run, methods=["POST"])], exception_handlers=handlers)
    client = TestClient(middleware.BusyRetryMiddleware(app), raise_server_exceptions=expected_status == 201)
    assert client.post("/", content=b"form").status_code == expected_status
    assert bodies == [b"form"] * min(failure_count + 1, 3)
