import hashlib
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from urllib.parse import unquote

import pytest

from gatewright.data import download
from gatewright.data.fetch import MIRROR_VARIABLE, fetch
from gatewright.data.listing import read_listing
from gatewright.errors import GatewrightError
from gatewright.paths import ROOT

FILES = {"a.bin": b"first", "deep/b #1 é.bin": bytes(range(256)) * 9000, "deep/empty": b""}
DIGEST = "0" * 64


pytestmark = pytest.mark.fast


class Clock:
    """Stands in for the module `time`."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(download, "time", clock := Clock())
    return clock


@pytest.fixture
def server(monkeypatch, clock):
    """Serves `server.files` on the loopback interface and notes each request in `server.asked`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = unquote(self.path[1:])
            httpd.asked.append(name)
            httpd.times.append(clock.now)
            if clock.now < httpd.blocked_until:
                return self.answer(429, b"", httpd.block_headers)
            if name in httpd.busy_once:
                httpd.busy_once.remove(name)
                return self.send_error(503)
            if name not in httpd.files:
                return self.send_error(404)
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            httpd.starts.append(start)
            self.answer(206 if start else 200, httpd.files[name][start:], {})

        def answer(self, status, body, headers):
            self.send_response(status)
            for key, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(key, str(value))
            self.end_headers()
            self.wfile.write(body[: httpd.cut_at])

        def log_message(self, *_):
            pass

    monkeypatch.delenv(MIRROR_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    httpd = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    httpd.files, httpd.asked, httpd.busy_once, httpd.cut_at = dict(FILES), [], set(), None
    httpd.times, httpd.starts, httpd.blocked_until, httpd.block_headers = [], [], 0, {}
    threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
    yield httpd
    httpd.shutdown()
    httpd.server_close()


@pytest.fixture
def listing(server, tmp_path):
    rows = [f"{name}\t{len(data)}\t{hashlib.sha256(data).hexdigest()}" for name, data in FILES.items()]
    head = [f"# url: http://127.0.0.1:{server.server_port}/<path>", "path\tbytes\tsha256"]
    (tmp_path / "toy.tsv").write_text("\n".join(head + rows), encoding="utf-8")
    return read_listing(tmp_path / "toy.tsv")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def make_mirror(folder, files, monkeypatch):
    with zipfile.ZipFile(folder / "toy.zip", "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    monkeypatch.setenv(MIRROR_VARIABLE, str(folder))


def test_download_outlasts_a_busy_server(server, listing, tmp_path):
    server.busy_once.add("a.bin")
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES


def test_requests_are_paced(server, listing, tmp_path):
    fetch(listing, tmp_path / "toy")
    assert [later - earlier for earlier, later in pairwise(server.times)] == [0.25, 0.25]


@pytest.mark.parametrize(("headers", "refusals"), [({"Retry-After": 2700}, 1), ({}, 8)])
def test_a_long_block_is_waited_out_with_a_message(server, listing, tmp_path, caplog, headers, refusals):
    server.blocked_until, server.block_headers = 2700, headers
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES
    assert sum(time < 2700 for time in server.times) == refusals == caplog.text.count("Waiting")
    assert server.times[-1] - server.times[-2] > 0.25


def test_a_block_without_end_is_an_error(server, listing, tmp_path):
    server.blocked_until = float("inf")
    with pytest.raises(GatewrightError, match=r"429.*Run again to resume"):
        fetch(listing, tmp_path / "toy")


def test_a_broken_transfer_goes_on_from_where_it_stopped(server, listing, tmp_path):
    server.cut_at = 1 << 20
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES
    assert server.starts == [0, 0, 1 << 20, 2 << 20, 0]


def test_a_folder_is_brought_up_to_its_listing_and_loses_nothing_else(server, listing, tmp_path):
    fetch(listing, tmp_path / "toy")
    server.asked.clear()
    (tmp_path / "toy/deep/empty").unlink()
    fetch(replace(listing, files=listing.files[1:]), tmp_path / "toy")
    assert server.asked == ["deep/empty"] and "a.bin" not in contents(tmp_path / "toy")
    (tmp_path / "toy/a.bin").write_text("mine")
    with pytest.raises(GatewrightError, match=r"a\.bin .* will not be replaced"):
        fetch(listing, tmp_path / "toy")
    assert (tmp_path / "toy/a.bin").read_text() == "mine"


def test_failed_download_leaves_no_folder_and_resumes(server, listing, tmp_path):
    del server.files["deep/empty"]
    with pytest.raises(GatewrightError, match=rf"Cannot download .*deep/empty.*404.*{MIRROR_VARIABLE}"):
        fetch(listing, tmp_path / "toy")
    assert not (tmp_path / "toy").exists()
    server.files, server.asked = FILES, []
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES
    assert "a.bin" not in server.asked


def test_download_cut_short_is_not_kept(server, listing, tmp_path):
    server.cut_at = 1000
    with pytest.raises(GatewrightError, match="Cannot download"):
        fetch(listing, tmp_path / "toy")
    server.cut_at = None
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES


def test_changed_download_is_refused(server, listing, tmp_path):
    server.files["a.bin"] = b"First"
    with pytest.raises(GatewrightError, match=r"a\.bin from .* does not match its pinned checksum"):
        fetch(listing, tmp_path / "toy")
    assert not (tmp_path / "toy").exists()


def test_mirror_gives_only_the_listed_files_and_asks_no_server(server, listing, tmp_path, monkeypatch):
    make_mirror(tmp_path, FILES | {"stray": b"x"}, monkeypatch)
    fetch(listing, tmp_path / "toy")
    assert contents(tmp_path / "toy") == FILES
    assert server.asked == []


@pytest.mark.parametrize(
    ("files", "message"), [(FILES | {"a.bin": b"First"}, "pinned checksum"), ({}, r"lacks a\.bin")]
)
def test_bad_mirror_is_refused(listing, tmp_path, monkeypatch, files, message):
    make_mirror(tmp_path, files, monkeypatch)
    with pytest.raises(GatewrightError, match=message):
        fetch(listing, tmp_path / "toy")
    assert not (tmp_path / "toy").exists()


def test_missing_or_damaged_archive_is_named(listing, tmp_path, monkeypatch):
    monkeypatch.setenv(MIRROR_VARIABLE, str(tmp_path))
    with pytest.raises(GatewrightError, match=r"has no toy\.zip"):
        fetch(listing, tmp_path / "toy")
    (tmp_path / "toy.zip").write_bytes(b"not an archive")
    with pytest.raises(GatewrightError, match=r"toy\.zip is damaged"):
        fetch(listing, tmp_path / "toy")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"# url: <path>\n../up\t1\t{DIGEST}", "line 2: ../up leaves"),
        (f"# url: <path>\na,1,{DIGEST}", "line 2: .* separated by tabs"),
        (f"# url: <path>\na\t1\t{DIGEST}\na\t2\t{DIGEST}", "listed twice"),
        (f"a\t1\t{DIGEST}", "gives no address"),
        ("# url: <path>", "lists no files"),
    ],
)
def test_bad_listing_is_refused(tmp_path, text, message):
    (tmp_path / "bad.tsv").write_text(text)
    with pytest.raises(GatewrightError, match=message):
        read_listing(tmp_path / "bad.tsv")


@pytest.mark.parametrize("path", sorted((ROOT / "config/datasets").glob("*.tsv")), ids=lambda path: path.stem)
def test_shipped_listings_are_pinned_to_a_commit(path):
    commit = read_listing(path).url.split("/")[5]
    assert len(bytes.fromhex(commit)) == 20
