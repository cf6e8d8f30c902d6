"""One tab in Chromium or in Firefox, behind the few things that the explorer's tests ask of it."""

import re
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

_WEBDRIVER_KEYS = {"Tab": "\ue004", "Enter": "\ue007", "ArrowDown": "\ue015"}


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(site):
    """The site's address on a server of its parent folder, so under a sub-path."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=site.parent)) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        finally:
            server.shutdown()


def until(ready, what):
    for _ in range(1_500):
        if found := ready():
            return found
        time.sleep(0.02)
    raise AssertionError(f"waited in vain for {what}")


class ChromiumTab:
    def __init__(self, page):
        self._page = page
        self.go, self.back, self.reload, self.run = page.goto, page.go_back, page.reload, page.evaluate

    def press(self, *keys):
        for key in keys:
            self._page.keyboard.press(key)

    def saved(self, start):
        """The name and bytes of the download that `start` begins."""
        with self._page.expect_download() as download:
            start()
        return download.value.suggested_filename, download.value.path().read_bytes()


class FirefoxTab:
    def __init__(self, session, downloads):
        self._session, self._downloads = session, downloads

    def _post(self, path, **body):
        reply = self._session.post(path, json=body)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def go(self, url):
        self._post("url", url=url)

    def back(self):
        self._post("back")

    def reload(self):
        self._post("refresh")

    def run(self, function, argument=None):
        return self._post("execute/sync", script=f"return ({function})(arguments[0])", args=[argument])

    def press(self, *keys):
        strokes = [
            {"type": way, "value": _WEBDRIVER_KEYS.get(key, key)} for key in keys for way in ("keyDown", "keyUp")
        ]
        self._post("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def saved(self, start):
        def whole():
            files = list(self._downloads.iterdir())
            return len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size and files[0]

        start()
        file = until(whole, "a download")
        data = file.read_bytes()
        file.unlink()
        return file.name, data


@contextmanager
def firefox_tab(downloads):
    driver, firefox = shutil.which("geckodriver"), shutil.which("firefox-esr") or shutil.which("firefox")
    if not (driver and firefox):
        pytest.skip("these need Firefox and geckodriver on PATH")
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    prefs["browser.download.alwaysOpenPanel"] = False
    wanted = {"alwaysMatch": {"moz:firefoxOptions": {"binary": firefox, "args": ["-headless"], "prefs": prefs}}}
    command = [driver, "--port", "0", "--websocket-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            address = re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]
            threading.Thread(target=process.stdout.read, daemon=True).start()
            with httpx.Client(base_url=f"http://{address}", timeout=120, trust_env=False) as client:
                opened = client.post("session", json={"capabilities": wanted})
                assert opened.is_success, opened.text
                client.base_url = session = f"http://{address}/session/{opened.json()['value']['sessionId']}"
                try:
                    yield FirefoxTab(client, downloads)
                finally:
                    client.delete(session)
        finally:
            process.terminate()
