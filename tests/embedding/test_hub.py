import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memkit.embedding import hub
from memkit.errors import EmbedderUnavailable

FILE = hub.HubFile("maker/model", "abc", "onnx/w.onnx", hashlib.sha256(b"weights").hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        if self.server.status is None:
            self.server.closing.wait()
            return
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = [], 200, b"weights"
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield server
        server.closing.set()
        server.shutdown()


def test_the_pinned_revision_is_downloaded_once_into_the_hubs_cache(server, tmp_path):
    assert (
        FILE.fetch() == FILE.fetch() == tmp_path / "models--maker--model/snapshots/abc" / FILE.path
    )
    assert [path for path, _ in server.requests] == ["/maker/model/resolve/abc/onnx/w.onnx"]


def test_a_request_tells_nothing_of_the_user(server, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "made-up")
    FILE.fetch()
    [(_, headers)] = server.requests
    assert set(headers) == {"Host", "Accept", "Accept-Encoding", "Connection", "User-Agent"}
    assert ";" not in headers["User-Agent"]


def test_a_damaged_copy_is_replaced(server):
    FILE.fetch().write_bytes(b"wei")
    assert FILE.fetch().read_bytes() == b"weights"


@pytest.mark.parametrize(
    ("status", "body", "reason"), [(200, b"<h1>Sign in</h1>", "checksum"), (503, b"", "503")]
)
def test_a_failed_download_leaves_no_file(server, tmp_path, status, body, reason):
    server.status, server.body = status, body
    with pytest.raises(EmbedderUnavailable, match=reason):
        FILE.fetch()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_stalled_download_is_given_up_whatever_the_environment_says(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_ETAG_TIMEOUT", "1000000")
    monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1000000")
    monkeypatch.setattr(hub, "_STALL_SECONDS", 0.05)
    server.status = None
    with pytest.raises(EmbedderUnavailable, match="timed out"):
        FILE.fetch()


def test_offline_mode_makes_no_request(server, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(EmbedderUnavailable, match="HF_HUB_OFFLINE"):
        FILE.fetch()
    assert server.requests == []
