"""Our server and client, against each other and against bare sockets on loopback."""

import io
import socket
import time

import pandas as pd
import pytest

from testalloc import BanditServer, InputError, play_bandit, run_bandit
from testalloc.bandit.protocol import listen
from testalloc.bandit.server import open_log

HEADER = "pull,arm,reward,regret,expected_regret"
SURE = [0, 1]  # arms whose rewards are known in advance


def read_to_the_end(connection):
    return b"".join(iter(lambda: connection.recv(4096), b""))


@pytest.fixture
def game(listener, background):
    """Start a server of three pulls. Returns a bare client, the log and the server's future."""

    def start(timeout=30):
        log, address = io.StringIO(), listener.getsockname()
        served = background(BanditServer(SURE, 3, timeout=timeout).serve, listener, log)
        client = socket.create_connection(address, timeout=30)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return client, log, served

    return start


@pytest.fixture
def scripted(listener, background):
    """Play round-robin against a bare server, which hangs up when its replies run out."""

    def answer(replies):
        heard = []
        with listener.accept()[0] as client:
            for reply in replies:
                heard.append(client.recv(256))
                client.sendall(reply)
            client.recv(256)
        return heard

    def play(replies, horizon, **settings):
        heard = background(answer, replies)
        tally = play_bandit("rr", 2, horizon, port=listener.getsockname()[1], **settings)
        return tally, heard.result()

    return play


@pytest.mark.parametrize("name", ["rr", "epsilon-greedy", "UCB", "KL-UCB", "Thompson-Sampling"])
def test_a_game_over_tcp_is_the_trial_that_run_plays(name, listener, background):
    log, port = io.StringIO(), listener.getsockname()[1]
    served = background(BanditServer("5", 100, seed=3).serve, listener, log)
    tally = play_bandit(name, 5, 100, epsilon=0.3, seed=3, port=port)
    last, lines = served.result(), pd.read_csv(io.StringIO(log.getvalue()))
    trial = run_bandit("5", name, pulls=100, trials=1, epsilon=0.3, seed=3).curves
    assert lines["expected_regret"].tolist() == pytest.approx(trial["mean"].tolist())
    assert lines["regret"].tolist() == pytest.approx(trial["realised"].tolist())
    assert last.regret == 50 - tally["rewards"].sum() == 50 - lines["reward"].sum()


def test_the_regret_is_on_disk_before_the_client_has_its_last_reward(
    listener, background, tmp_path
):
    class SlowFile:
        def write(self, text):
            time.sleep(0.1)
            with (tmp_path / "out.txt").open("a") as file:
                file.write(text)

        def flush(self):
            pass

    port = listener.getsockname()[1]
    background(BanditServer(SURE, 3).serve, listener, io.StringIO(), SlowFile())
    play_bandit("rr", 2, 3, port=port)
    assert (tmp_path / "out.txt").read_text() == "Regret = 2.0\n"


@pytest.mark.parametrize(
    "pieces",
    [
        [b"1\x000\x001\x00"],
        [b"1", b"\x000", b"\x00", b"1", b"\x00"],
        [b"1".ljust(256, b"\0"), b"0".ljust(256, b"\0"), b"1\0"],
        [b"1\r\n", b" 0\n\0", b"1\n"],
        [b"1\x000\x001\x00" + b"0\0" * 5000],
    ],
    ids=["joined", "split", "padded", "typed", "past the horizon"],
)
def test_messages_are_found_however_they_arrive(game, pieces):
    client, log, served = game()
    with client:
        for piece in pieces:
            client.sendall(piece)
            time.sleep(0.005)  # lets each piece arrive by itself
        assert read_to_the_end(client) == b"1,1\x000,2\x001,3\x00"
    assert served.result().regret == 1
    assert log.getvalue().split() == [HEADER, "1,1,1,0.0,0.0", "2,0,0,1.0,1.0", "3,1,1,1.0,1.0"]


@pytest.mark.parametrize(
    ("then", "cause"),
    [
        (b"2\0", "arm '2', but arms are 0 to 1"),
        (b"-1\0", "arm '-1'"),
        (b"0.5\0", r"arm '0\.5'"),
        (b"\x1b[2J\xff\0", r"arm '\\x1b\[2J\\ufffd'"),
        (b"1" * 10_000, "over 256 bytes without a NUL"),
        (b"1", "no NUL to end its message for 0.5 s"),
        (b"", "no message for 0.5 s"),
        (None, "client disconnected"),
    ],
    ids=["high", "negative", "fraction", "binary", "endless", "unended", "silent", "gone"],
)
def test_a_faulty_client_ends_the_game_with_the_log_whole(game, then, cause):
    client, log, served = game(timeout=0.5)
    with client:
        client.sendall(b"0\0" + (then or b""))
        if then is None:
            client.shutdown(socket.SHUT_WR)
        assert read_to_the_end(client) == b"0,1\0"
    with pytest.raises(InputError, match=f"{cause}.* The log holds 1 of 3 pulls"):
        served.result()
    assert log.getvalue() == f"{HEADER}\n1,0,0,1.0,1.0\n"


@pytest.mark.parametrize("horizon", [3, None])
def test_the_client_reads_replies_as_c_programs_write_them(scripted, horizon):
    tally, heard = scripted([b"1,1\0", b"0.000000,2\0", b"1.000000, 3\0\0\0"], horizon)
    assert heard == [b"0\0", b"1\0", b"0\0"]
    assert tally.to_numpy().tolist() == [[0, 2, 2], [1, 1, 0]]


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([b"1,1\0"], "server disconnected. It answered 1 of 3"),
        ([b"hello\0"], "answered 'hello' where '0,1' or '1,1' was due"),
        ([b"0.5,1\0"], "answered '0.5,1'"),
        ([b"1,1\0", b"1,7\0"], "answered '1,7'"),
        ([b""], "server sent no message"),
    ],
)
def test_a_faulty_server_is_named(scripted, replies, cause):
    with pytest.raises(InputError, match=cause):
        scripted(replies, 3, timeout=0.5)


def test_the_client_waits_a_moment_for_a_server_and_then_says_so():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))  # ours, and not listening
        with pytest.raises(InputError, match="No server is listening"):
            play_bandit("rr", 2, port=bound.getsockname()[1], timeout=0.1)


def test_the_clairvoyant_cannot_play_over_tcp(listener):
    with pytest.raises(InputError, match="only the server has"):
        play_bandit("clairvoyant", 2, port=listener.getsockname()[1])


def test_listening_is_on_loopback_and_a_taken_port_is_named(listener):
    host, port = listener.getsockname()
    assert host == "127.0.0.1"
    with pytest.raises(InputError, match=f"Port {port} is in use"):
        listen(port=port)
    with pytest.raises(InputError, match="0 to 65,535"):
        listen(port=70_000)


def test_a_log_replaces_only_a_log(tmp_path):
    (earlier := tmp_path / "log.csv").write_text(f"{HEADER}\n1,0,0,1.0,1.0\n")
    (notes := tmp_path / "notes.txt").write_text("mine")
    open_log(earlier).close()
    with pytest.raises(InputError, match="did not write it"):
        open_log(notes)
    assert (earlier.read_text(), notes.read_text()) == ("", "mine")
