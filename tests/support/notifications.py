"""Receive failure notices on a loopback webhook."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from prefect.blocks.notifications import CustomWebhookNotificationBlock

from tests.support.workspaces import edit_study


@contextmanager
def receive_notices(workspace):
    """Name a new webhook block in the study, and yield the list to which its notices are appended."""
    notices, block_name = [], uuid.uuid4().hex

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url, payload = f"http://127.0.0.1:{server.server_port}", {"subject": "{{subject}}", "body": "{{body}}"}
        CustomWebhookNotificationBlock(name=block_name, url=url, json_data=payload).save(block_name)
        edit_study(workspace, "[nightly]", f'[nightly]\nnotify = ["custom-webhook/{block_name}"]')
        try:
            yield notices
        finally:
            server.shutdown()
