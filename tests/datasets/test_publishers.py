import hashlib
import json
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from testalloc import InputError
from testalloc.datasets import load_data
from testalloc.datasets.sources import publishers
from testalloc.tables import download, limits

NYT = b"date,county,state,fips,cases,deaths\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server standing in for every publisher."""

    class Files(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            site.asked.append(name)
            content = site.files.get(name, b"")
            site.times.append(time.monotonic())
            busy = site.busy and site.busy.pop()
            self.send_response(429 if busy else 200 if content else 404)
            if busy:
                self.send_header("Retry-After", busy)
            self.send_header("Content-Length", str(len(content) + (len(site.asked) <= site.breaks)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Files) as site:
        site.files, site.asked, site.breaks, site.busy, site.times = {}, [], 0, [], []
        site.url, site.cache = f"http://127.0.0.1:{site.server_port}", tmp_path / "cache"
        monkeypatch.setenv("TESTALLOC_CACHE", str(site.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(publishers, "NYT_URL", site.url)
        monkeypatch.setattr(publishers, "FDOH_URL", f"{site.url}/archive.tar.gz")
        monkeypatch.setattr(download, "RETRIES", 0)
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        yield site
        site.shutdown()


def test_only_the_years_needed_are_downloaded_and_only_once(server):
    server.files["us-counties-2021.csv"] = NYT + b"2021-12-30,Lee,Florida,12071,900,0\n"
    server.files["us-counties-2022.csv"] = NYT + b"2022-01-01,Lee,Florida,12071,910,0\n"
    for _ in range(2):
        panel = load_data("nyt", start="2022-01-01", end="2022-01-01")
    assert server.asked == ["us-counties-2021.csv", "us-counties-2022.csv"]
    assert panel.positives.ravel().tolist() == [0, 5, 5]
    assert panel.source.startswith("The New York Times")


def test_dates_beyond_the_publisher_s_download_nothing(server):
    with pytest.raises(InputError, match="2020-01-21 to 2023-03-23"):
        load_data("nyt", start="2024-01-01")
    assert server.asked == []


def test_the_study_s_file_must_match_its_checksum(server, monkeypatch):
    content = server.files["us-counties.csv"] = NYT + b"2020-04-17,Lee,Florida,12071,9,0\n"
    with pytest.raises(InputError, match="checksum"):
        load_data("nyt-study")
    monkeypatch.setattr(publishers, "STUDY_SHA256", hashlib.sha256(content).hexdigest())
    assert load_data("nyt-study").positives.sum() == 9


def test_a_broken_transfer_leaves_nothing_and_is_retried(server, fdoh_archive, monkeypatch):
    server.files["archive.tar.gz"], server.breaks = fdoh_archive, 2
    with pytest.raises(InputError, match=r"archive\.tar\.gz.*broke off.*--data"):
        load_data("fdoh")
    assert list(server.cache.iterdir()) == []
    monkeypatch.setattr(download, "RETRIES", 1)
    assert load_data("fdoh").tests.sum() == 360


@pytest.mark.parametrize(("listening", "cause"), [(False, "ConnectionError"), (True, "Timeout")])
def test_an_absent_or_silent_server_names_the_file_to_pass(server, monkeypatch, listening, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        monkeypatch.setattr(publishers, "NYT_URL", f"http://127.0.0.1:{port.getsockname()[1]}")
        monkeypatch.setattr(download, "TIMEOUT", 0.1)
        with pytest.raises(InputError, match=rf"us-counties-2021\.csv.*{cause}.*--data"):
            load_data("nyt", start="2021-03-01", end="2021-03-31")
    assert list(server.cache.iterdir()) == []


@pytest.mark.parametrize(
    "page", [b"<!DOCTYPE html><p>Sign in</p>", b"status,why\nblocked,policy\n"]
)
@pytest.mark.parametrize("source", ["fdoh", "nyt"])
def test_a_reply_that_is_not_the_data_is_not_kept(server, fdoh_archive, page, source):
    name = {"fdoh": "archive.tar.gz", "nyt": "us-counties-2020.csv"}[source]
    server.files[name] = page
    with pytest.raises(InputError, match=rf"Could not download {name}: the reply is .*--data"):
        load_data(source, end="2020-04-23")
    assert list(server.cache.iterdir()) == []


def test_a_bad_file_in_the_cache_is_replaced(server, fdoh_archive):
    server.files["archive.tar.gz"] = fdoh_archive
    digest = load_data("fdoh").digest
    next(server.cache.iterdir()).write_text("<html>Sign in</html>")
    assert load_data("fdoh").digest == digest
    assert len(server.asked) == 2


def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(server, fdoh_archive, monkeypatch):
    monkeypatch.setattr(download, "RETRIES", 1)
    server.files["archive.tar.gz"], server.busy = fdoh_archive, ["2", "3600"]
    with pytest.raises(InputError, match="asks for a wait of 3,600 s"):
        load_data("fdoh")
    load_data("fdoh")
    assert len(server.times) == 3
    assert server.times[2] - server.times[1] >= 2


def test_fdoh_s_own_figures_count_once_and_set_the_days_before(save, tmp_path):
    """100 new people are tested each day; FDOH's own count of 200 begins on the fifth."""
    for day in range(1, 9):
        own = {"NewPos": 12, "NewTested": 200 + min(day, 7) % 2} if day > 4 else {}
        row = {"COUNTYNAME": "BAY", "T_positive": 10 * day, "T_total": 100 * day} | own
        save(json.dumps({"features": [{"attributes": row}] * 2}), f"2020080{day}.json")
    panel = load_data(tmp_path)
    assert panel.tests[:7, 0].tolist() == [0, 134, 167, 201, 201, 200, 201]
    assert panel.positives.ravel().tolist() == [0, 10, 10, 10, 12, 12, 12, 0]
    assert "Tests up to 2020-08-04 are modelled" in panel.modelled[0]
    assert load_data(panel.to_frame()).modelled == panel.modelled


def test_progress_stays_out_of_the_standard_output(server, fdoh_archive, capsys):
    server.files["archive.tar.gz"] = fdoh_archive
    load_data("fdoh")
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Downloading archive.tar.gz" in printed.err
    assert "100%" in printed.err


def test_too_large_a_download_is_not_tried_again(server, fdoh_archive, monkeypatch):
    server.files["archive.tar.gz"] = fdoh_archive
    monkeypatch.setattr(download, "RETRIES", 2)
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="too large"):
        load_data("fdoh")
    assert (server.asked, list(server.cache.iterdir())) == (["archive.tar.gz"], [])


def test_the_download_libraries_load_only_when_needed():
    code = "import sys, testalloc.datasets; print({'pooch', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_user_s_address_is_fetched_afresh_and_its_token_is_not_shown(server):
    address = f"{server.url}/log.csv?token=secret"
    with pytest.raises(InputError, match="404") as refusal:
        load_data(address)
    assert "secret" not in str(refusal.value)
    for positives in (1, 2):
        server.files["log.csv"] = b"date,kits,positives\n2021-01-01,9,%d\n" % positives
        panel = load_data(address)
        assert (panel.positives.sum(), panel.source) == (positives, "log.csv")


def test_fdoh_s_archive_and_folder_agree(save, tmp_path, fdoh_archive, fdoh_replies):
    packed = load_data(save(fdoh_archive, "archive.tar.gz"))
    assert [county.fips for county in packed.counties] == ["12005", "12086"]
    assert packed.tests.tolist() == [[0, 0], *[[20, 100]] * 3]
    assert packed.source == "Florida Department of Health (archive.tar.gz)"
    for name, content in fdoh_replies.items():
        save(content, name)
    assert load_data(tmp_path).digest == packed.digest


def test_test_totals_from_the_download_a_reply_or_an_export(
    server, save, fdoh_archive, fdoh_replies
):
    server.files["archive.tar.gz"] = fdoh_archive
    cases = save(NYT + b"2020-04-17,Miami-Dade,Florida,12086,300,0\n")
    reply = save(fdoh_replies["20200422.json"], "reply.json")
    export = save(
        "COUNTY,COUNTYNAME,County,T_total,T_positive\n025,DADE,Dade,1200,1\n", "export.csv"
    )
    for totals in ("fdoh", reply, export, save("county,tests\nDade,1200\n", "own.csv")):
        assert load_data(cases, test_totals=totals).rates().to_numpy().tolist() == [[0.25]]


def test_jhu_s_manhattan_is_the_whole_city_while_the_other_boroughs_are_empty(load):
    rows = [f"{fips}.0,B,New York,K,0,0" for fips in (36005, 36047, 36081, 36085)]
    header = "FIPS,Admin2,Province_State,Combined_Key,4/13/20,4/14/20"
    panel = load(header, *rows, "36061.0,New York,New York,K,5,9")
    assert [county.name for county in panel.counties] == ["New York City"]
