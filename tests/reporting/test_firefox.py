"""The page in the system's Firefox, driven over WebDriver BiDi.

Playwright drives only its own build of Firefox, so these tests speak the protocol themselves.
"""

import itertools
import json
import shutil
import subprocess

import pytest

import testalloc as ta

client = pytest.importorskip("websockets.sync.client", reason="websockets is not installed")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="firefox is not installed")
TAB, END = "\ue004", "\ue010"  # WebDriver's codes for these keys
NO_NETWORK = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "nimbus.rollouts.enabled": False,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers = socket, itertools.count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, method, **params):
        return self.send(method, context=self.context, **params)

    def open(self, path):
        self.do("browsingContext.navigate", url=path.as_uri(), wait="complete")

    def value(self, expression):
        target = {"context": self.context}
        found = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        return found["result"].get("value")

    def text(self, name):
        return self.value(f"document.getElementById('{name}').textContent")

    def press(self, *keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self.do("input.performActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    settings = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in NO_NETWORK.items())
    (profile / "user.js").write_text("".join(settings))
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(line for line in firefox.stderr if "BiDi listening" in line).split()[-1]
            with client.connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_keyboard_chooses_and_the_choice_survives_a_reload(tab, made, tmp_path, width):
    ta.write_report(made(), tmp_path, formats=())
    tab.do("browsingContext.setViewport", viewport={"width": width, "height": 844})
    tab.open(tmp_path / "report.html")
    assert tab.value("document.documentElement.scrollWidth") <= width
    tab.value("document.getElementById('agent').focus()")
    tab.press(END, TAB, "A")
    tab.value("document.getElementById('step').focus()")
    tab.press(END)
    chosen = "Alachua: 30 kits, 3 positive results; positivity 16.7%."
    assert tab.text("readout") == chosen
    assert "June 2020" in tab.text("months")
    # Firefox refills a form by itself on a reload, as it does after Back.
    tab.do("browsingContext.reload", wait="complete")
    assert tab.text("readout") == chosen
    assert tab.value("document.getElementById('date').value") == "2020-06-10"
