"""Who may talk to the app. Every request here goes to its own port, whatever its headers say."""

import json
import sys
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import psutil
import pytest
from websockets.sync.client import connect

from testalloc.tables.limits import MAX_BYTES

HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def answer(app, path="/", headers=None, body=None):
    with closing(HTTPConnection("127.0.0.1", app.port, timeout=60)) as connection:
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        return connection.getresponse()


@pytest.fixture
def tab(app):
    """The id of a session that has started."""
    with connect(f"ws://127.0.0.1:{app.port}/websocket/", proxy=None, open_timeout=60) as socket:
        id = json.loads(socket.recv())["config"]["sessionId"]
        socket.send(json.dumps({"method": "init", "data": {}}))
        while "values" not in json.loads(socket.recv()):
            pass
        yield id


def test_it_listens_on_loopback_only(app):
    sockets = psutil.Process(app.pid).net_connections()
    assert [tuple(s.laddr) for s in sockets if s.status == "LISTEN"] == [("127.0.0.1", app.port)]


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        ("127.0.0.1:PORT", None, True),
        ("127.0.0.1:PORT", "http://127.0.0.1:PORT", True),
        ("localhost:9000", "http://localhost:9000", True),  # through an SSH tunnel
        ("other.invalid:PORT", None, False),
        ("other.invalid:PORT", "http://other.invalid:PORT", False),
        ("localhost.other.invalid:PORT", None, False),
        ("localhost:PORT@other.invalid", None, False),
        ("127.0.0.1:PORT", "http://other.invalid", False),
        ("127.0.0.1:PORT", "http://127.0.0.1:9000", False),
        ("127.0.0.1:PORT", "null", False),
    ],
)
def test_another_sites_host_or_origin_is_refused(app, host, origin, allowed):
    given = {"Host": host, "Origin": origin}
    headers = {key: text.replace("PORT", str(app.port)) for key, text in given.items() if text}
    statuses = [
        answer(app, "/", headers).status,
        answer(app, "/app.js", headers).status,
        answer(app, "/upload/no-such-tab/data-sent/1", headers, b"x").status,
        answer(app, "/websocket/", headers | HANDSHAKE).status,
    ]
    assert statuses == ([200, 200, 404, 101] if allowed else [403] * 4)


def test_no_other_site_may_frame_it(app):
    assert answer(app).headers["Content-Security-Policy"] == "frame-ancestors 'self'"


def test_an_upload_stays_in_its_own_folder_whatever_its_name(app, tab):
    names = ["../../up.csv", str(app.home / "x.csv"), "..", "", "~", "a\0b", "北" * 300 + ".csv"]
    for name in names:
        assert answer(app, f"/upload/{tab}/x/1?name={quote(name)}", body=b"x").status == 204
    kept = [path.relative_to(app.files) for path in app.files.rglob("*") if path.is_file()]
    assert [len(path.parts) for path in kept] == [3] * len(names)
    assert not list(app.home.iterdir())


def test_a_file_that_is_larger_than_it_claims_is_not_kept(app, tab):
    megabytes = (bytes(2**20) for _ in range(MAX_BYTES // 2**20 + 1))
    answer(app, f"/upload/{tab}/x/1?name=large.csv", body=megabytes)
    assert not list(app.files.rglob("large.csv"))


def test_a_port_that_is_taken_or_impossible_is_an_error(app, cli):
    for port, cause in ((app.port, "in use"), (70_000, "port must be")):
        done = cli("app", "--port", port, "--no-browser")
        assert done.returncode == 2 and cause in done.stderr


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "shiny", None)
    done = cli("app")
    assert done.returncode == 2 and "pip install 'testalloc[app]'" in done.stderr
