"""A real ComfyUI server on a free loopback port, with this pack and the tiny pack installed."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import requests

from . import COMFYUI, ROOT
from .client import Client, Interrupted, PromptError, Result, node

__all__ = ["Interrupted", "PromptError", "Result", "Server", "node"]

PACKS = {"ComfyUI-Sheen": ROOT, "tiny_pack": Path(__file__).resolve().with_name("tiny_pack")}
START_TIMEOUT = 180
ON_GPU = bool(os.environ.get("SHEEN_TEST_GPU"))


class Server(Client):
    """Use as `with Server(folder) as server`. Its input/, output/ and models/ are under `base`."""

    def __init__(self, base, args=(), env=None, cpu=not ON_GPU):
        super().__init__(address=None)
        self.base, self.args, self.env = Path(base), [*["--cpu"] * cpu, *args], env or {}
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return (self.base / "server.log").read_text(encoding="utf-8", errors="replace")

    def start(self):
        for folder in ("custom_nodes", "input", "output", "models/loras"):
            (self.base / folder).mkdir(parents=True, exist_ok=True)
        for name, pack in PACKS.items():
            _link(self.base / "custom_nodes" / name, pack)
        port = _free_port()
        self.address = f"127.0.0.1:{port}"
        command = [sys.executable, str(COMFYUI / "main.py"), "--listen", "127.0.0.1", "--port", str(port)]
        command += ["--disable-api-nodes", "--disable-auto-launch", "--database-url", "sqlite:///:memory:"]
        command += ["--base-directory", str(self.base), *self.args]
        env = os.environ | {"PYTHONUTF8": "1"} | self.env
        with (self.base / "server.log").open("wb") as log:
            self.process = subprocess.Popen(command, cwd=self.base, env=env, stdout=log, stderr=subprocess.STDOUT)
        try:
            self._wait_until_ready()
        except BaseException:
            self.stop()
            raise

    def stop(self):
        self.process.kill()
        self.process.wait()
        for name in PACKS:  # so that nothing that cleans up `base` can walk into the checkout
            (self.base / "custom_nodes" / name).unlink(missing_ok=True)

    def restart(self):
        self.stop()
        self.start()

    def _wait_until_ready(self):
        deadline = time.monotonic() + START_TIMEOUT
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.get("/queue")
                return
            except requests.ConnectionError:
                time.sleep(0.1)
        raise RuntimeError(f"ComfyUI did not start:\n{self.log}")


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _link(link, target):
    if link.exists():
        return
    if sys.platform == "win32":  # a junction, unlike a symbolic link, needs no privilege
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    else:
        link.symlink_to(target, target_is_directory=True)
