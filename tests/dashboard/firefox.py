"""Drives Debian's Firefox over WebDriver BiDi. Playwright can drive only its own build of Firefox."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import pytest

client = pytest.importorskip("websockets.sync.client", reason="needs websockets, from the dev extra")

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
TIMEOUT_SECONDS = 60


def eventually(attempt, what):
    """The first true answer of `attempt`."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (answer := attempt()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}"
        time.sleep(0.05)
    return answer


@contextlib.contextmanager
def firefox(profile):
    """A tab of a headless Firefox, which keeps all its files in the folder `profile`."""
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}, **quiet) as process:
        try:
            note = profile / "WebDriverBiDiServer.json"
            address = json.loads(eventually(lambda: note.exists() and note.read_text(), "Firefox to start"))
            with client.connect("ws://{ws_host}:{ws_port}/session".format(**address), proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self.script_errors = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._context}
        answer = self._send("script.evaluate", expression=expression, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"]

    def find(self, selector, text=""):
        """The first element in sight that holds this text, once there is one."""
        expression = f"""[...document.querySelectorAll({json.dumps(selector)})].find(
            (each) => each.checkVisibility({{ visibilityProperty: true }})
                && each.innerText.includes({json.dumps(text)}))"""
        return {"sharedId": eventually(lambda: self.evaluate(expression).get("sharedId"), (selector, text))}

    def click(self, selector, text=""):
        element = self.find(selector, text)
        self._send(
            "script.callFunction",
            functionDeclaration="(element) => element.scrollIntoView({ block: 'center' })",
            arguments=[element],
            target={"context": self._context},
            awaitPromise=False,
        )
        origin = {"type": "element", "element": element}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        self._act("pointer", [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))])

    def type(self, text):
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def choose_file(self, selector, path):
        element = {"sharedId": self.evaluate(f"document.querySelector({json.dumps(selector)})")["sharedId"]}
        self._send("input.setFiles", context=self._context, element=element, files=[str(path)])

    def _act(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self._send("input.performActions", context=self._context, actions=[source])

    def _send(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(TIMEOUT_SECONDS)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.script_errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
