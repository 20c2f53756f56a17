"""The manual's eLabFTW script against a stand-in. Expected values are from its OpenAPI file."""

import email
import email.policy
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from checks.manual import run_script
from tests.support import forecasts, write_project


class StandIn(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(HTTPStatus.CREATED)
        self.send_header("Location", f"{self.path}/1")
        self.end_headers()


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def form_fields(content_type, body):
    message = f"Content-Type: {content_type}\r\n\r\n".encode() + body
    parts = email.message_from_bytes(message, policy=email.policy.HTTP).iter_parts()
    return {part.get_param("name", header="Content-Disposition"): part for part in parts}


def test_each_new_report_is_sent_once_as_post_upload(server, tmp_path):
    write_project(tmp_path, forecasts(stretch=3))
    url = f"http://127.0.0.1:{server.server_port}/api/v2"
    for _ in range(2):
        run_script("eLabFTW", tmp_path, ELAB_URL=url, ELAB_KEY="3-key", ELAB_EXPERIMENT="42")

    [(path, headers, body)] = server.requests
    assert path == "/api/v2/experiments/42/uploads"
    assert headers["Authorization"] == "3-key"
    assert headers.get_content_type() == "multipart/form-data"
    fields = form_fields(headers["Content-Type"], body)
    assert fields.keys() == {"file", "comment"}
    assert fields["file"].get_filename() == "report.pdf"
    assert fields["file"].get_payload(decode=True) == (tmp_path / "report/report.pdf").read_bytes()
    assert fields["comment"].get_payload(decode=True).startswith(b"d: ")
