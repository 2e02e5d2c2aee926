"""Downloads that go wrong, from a stand-in for the hub on the loopback interface."""

import errno
import os
import shutil
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from filelock import FileLock

from desktop_cbir import Cancelled, CbirError, Library, ModelError
from desktop_cbir.base.locations import models_folder
from desktop_cbir.base.tasks import Task
from desktop_cbir.descriptors.descriptor import on_disk
from desktop_cbir.descriptors.install import install
from desktop_cbir.descriptors.neural import download
from desktop_cbir.descriptors.neural.builds import folder_of
from desktop_cbir.descriptors.profile import profile_of

MODEL = profile_of("dinov2").download
CONTENT = bytes(range(256)) * 16
# Run by each worker at its start, so that a download retries without its pauses.
NO_PAUSES = "import time; time.sleep = lambda seconds: None"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.requests.append((self.path, dict(self.headers)))
        fault = self.server.fault
        self.send_response(403 if fault == "refuse" else 206 if start else 200)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()
        self.server.asked.set()
        if fault == "stall":
            self.server.finished.wait()
        elif fault != "hang up":
            self.wfile.write(CONTENT[start : 1000 if fault == "break off" else None])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.requests = []
    server.fault, server.asked, server.finished = None, threading.Event(), threading.Event()
    thread = threading.Thread(target=server.serve_forever, args=[0.02])
    thread.start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.setenv(name, "127.0.0.1")
    for name in "HF_TOKEN", "HF_HUB_OFFLINE":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "sitecustomize.py").write_text(NO_PAUSES)
    monkeypatch.syspath_prepend(tmp_path)
    yield server
    server.finished.set()
    server.shutdown()
    server.server_close()
    thread.join()


def assert_nothing_is_installed():
    assert on_disk("dinov2") is None
    assert [path for path in models_folder().iterdir() if path.suffix != ".lock"] == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("refuse", r"refused it \(HTTP 403\)"), ("hang up", "check the network"), (None, "corrupt")],
)
def test_a_failed_download_names_its_cause_and_leaves_nothing(hub, fault, cause):
    hub.fault = fault
    with pytest.raises(ModelError, match=cause) as raised:
        install("dinov2")
    assert "\n" not in str(raised.value)
    assert_nothing_is_installed()


def test_without_a_network_classic_goes_on_working(library, folder, monkeypatch):
    with socket.socket() as deaf:  # It holds the port, and never listens.
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(ModelError, match="check the network"):
            Library.open(folder, descriptor="dinov2")
    assert_nothing_is_installed()
    with Library.open(folder) as reopened:
        assert reopened.search(like=["red/0.jpg"]).results(2)[1].path.startswith("red/")


def test_a_stalled_download_reports_progress_and_can_be_cancelled(hub):
    hub.fault, seen = "stall", []
    with pytest.raises(Cancelled):
        install("dinov2", task=Task(seen.append, hub.asked))
    assert seen[-1].total == MODEL.megabytes
    assert_nothing_is_installed()


def test_waiting_for_another_download_can_be_cancelled():
    models_folder().mkdir(parents=True)
    seen = []
    with FileLock(f"{folder_of(profile_of('dinov2'))}.lock"), pytest.raises(Cancelled):
        install("dinov2", task=Task(seen.append, lambda: True))
    assert seen[0].stage.startswith("Waiting")


def test_too_little_disk_is_found_before_the_download(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5 * 10**6))
    with pytest.raises(ModelError, match=r"Too little disk space.* 5 MB are free"):
        install("dinov2")
    assert not hub.asked.is_set()
    assert_nothing_is_installed()


def test_a_disk_that_fills_is_not_blamed_on_the_network(monkeypatch, tmp_path):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(download, "_fetch_rest", fill_the_disk)
    with pytest.raises(ModelError, match="Too little disk space"):
        download.download((MODEL, tmp_path))


def test_no_token_is_sent_and_nothing_else_is_asked_for(hub, monkeypatch, tmp_path):
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub/token").write_text("hf_secret")
    (tmp_path / ".netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(ModelError, match="corrupt"):
        install("dinov2")
    [(path, headers)] = hub.requests
    assert path == f"/{MODEL.repository}/resolve/{MODEL.revision}/model.safetensors"
    assert set(headers) == {"Host", "Accept", "Accept-Encoding", "Connection", "User-Agent"}


def test_a_download_that_broke_off_goes_on_from_there(hub):
    hub.fault = "break off"
    with pytest.raises(ModelError, match="check the network"):
        install("dinov2")
    hub.fault, hub.requests, [kept] = None, [], models_folder().glob("*.download")
    download.download((MODEL, kept))
    assert [headers["Range"] for _, headers in hub.requests] == ["bytes=1000-"]
    assert (kept / "model.safetensors").read_bytes() == CONTENT


class Socks(socketserver.StreamRequestHandler):
    """Greets as a SOCKS 5 proxy, and then answers as the hub itself."""

    def handle(self):
        self.request.recv(3)
        self.request.sendall(b"\5\0")
        self.server.hub.tunnels = [self.request.recv(262)]
        self.request.sendall(b"\5\0\0\1" + bytes(6))
        Hub(self.request, self.client_address, self.server.hub)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_carries_the_download(hub, monkeypatch, tmp_path, scheme):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socketserver.TCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.hub, proxy.timeout = hub, 30
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{proxy.server_address[1]}")
        (thread := threading.Thread(target=proxy.handle_request)).start()
        download.download((MODEL, tmp_path))
        thread.join()
    assert hub.tunnels and (tmp_path / "model.safetensors").read_bytes() == CONTENT


def test_a_chosen_folder_without_the_files_is_refused_and_an_old_attempt_cleared(hub, tmp_path):
    (models_folder() / f"{folder_of(profile_of('dinov2')).name}.partial" / "built").mkdir(
        parents=True
    )
    with pytest.raises(CbirError, match=r"Cannot read .*model\.safetensors"):
        install("dinov2", source=tmp_path)
    assert not hub.asked.is_set()
    assert_nothing_is_installed()


def test_each_face_model_comes_from_its_makers_and_is_checked(hub):
    with pytest.raises(ModelError, match="corrupt, or is not that of opencv/face_detection_yunet"):
        install("faces")
    assert [path for path, _ in hub.requests] == [
        "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx",
        "/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
    ]
    assert on_disk("faces") is None
