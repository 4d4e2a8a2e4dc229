"""A client for ComfyUI's HTTP and websocket API."""

import json
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import requests
import safetensors.torch
import websocket

TIMEOUT = 300
PREVIEW_IMAGE, TEXT = 1, 3


class PromptError(Exception):
    """The host refused a prompt or failed while running it. The message is the host's."""


class Interrupted(PromptError):  # noqa: N818
    pass


def node(class_type, **inputs):
    """One entry of an API prompt; a link is `[node id, output index]`."""
    return {"class_type": class_type, "inputs": inputs}


@dataclass
class Result:
    client: "Client"
    prompt_id: str
    events: list = field(default_factory=list)
    """Websocket messages as {"type", "data"}. Binary ones have the type `preview` (picture bytes) or `text`."""
    outputs: dict = field(default_factory=dict)
    """Each node's `ui` values, from /history."""

    def of_type(self, kind):
        return [event["data"] for event in self.events if event["type"] == kind]

    @property
    def cached(self):
        return {name for data in self.of_type("execution_cached") for name in data["nodes"]}

    def value(self, node_id):
        """What a TinyKeep node was given: a tensor, or a dict of them for a LATENT or LORA_MODEL."""
        tensors = safetensors.torch.load(self.client.view(self.outputs[node_id]["kept"][0]))
        return tensors.get("", tensors)

    def text(self, node_id):
        """What a PreviewAny node was given."""
        return self.outputs[node_id]["text"][0]


class Client:
    def __init__(self, address):
        self.address = address
        self._http = requests.Session()
        self._http.trust_env = False  # no proxy between here and loopback

    @property
    def url(self):
        return f"http://{self.address}"

    def get(self, route, **params):
        response = self._http.get(self.url + route, params=params, timeout=TIMEOUT)
        response.raise_for_status()
        return response

    def post(self, route, **content):
        response = self._http.post(self.url + route, timeout=TIMEOUT, **content)
        if not response.ok:
            raise PromptError(response.text)
        return response

    def upload(self, picture, name=None):
        """Send a picture (a path or bytes) to the input folder and return its name for Load Image."""
        if not isinstance(picture, bytes):
            picture, name = Path(picture).read_bytes(), name or Path(picture).name
        return self.post("/upload/image", files={"image": (name or "picture.png", picture)}).json()["name"]

    def queue(self, prompt, client_id=None, **extra_data):
        """Queue a prompt and return its id without waiting."""
        answer = self.post("/prompt", json={"prompt": prompt, "client_id": client_id, "extra_data": extra_data}).json()
        if answer["node_errors"]:  # the host answers 200 if any one output is valid
            raise PromptError(json.dumps(answer["node_errors"]))
        return answer["prompt_id"]

    def run(self, prompt, on_event=None, timeout=TIMEOUT, **extra_data):
        """Run a prompt to its end. `on_event` sees each event as it comes, and may call `interrupt`."""
        client_id = uuid.uuid4().hex
        url = f"ws://{self.address}/ws?clientId={client_id}"
        with closing(websocket.create_connection(url, timeout=timeout, http_no_proxy=["127.0.0.1"])) as socket:
            socket.recv()  # the greeting: from here on no event is missed
            result = Result(self, self.queue(prompt, client_id, **extra_data))
            while not (result.events and _is_last(result.events[-1], result.prompt_id)):
                result.events.append(_decode(socket.recv()))
                if on_event:
                    on_event(result.events[-1])
        for failure in result.of_type("execution_error"):
            error = PromptError(f"{failure['node_type']}: {failure['exception_message']}")
            raise error from RuntimeError("".join(failure["traceback"]))
        if result.of_type("execution_interrupted"):
            raise Interrupted("The prompt was interrupted.")
        result.outputs = self.history(result.prompt_id)["outputs"]
        return result

    def interrupt(self):
        self.post("/interrupt", json={})

    def free(self):
        """Unload the models and empty the node cache. The host does so after the next prompt at the latest."""
        self.post("/free", json={"unload_models": True, "free_memory": True})
        for _ in range(2):
            self.run({"wait": node("PreviewAny", source=uuid.uuid4().hex)})

    def history(self, prompt_id=None):
        return self.get(f"/history/{prompt_id}").json()[prompt_id] if prompt_id else self.get("/history").json()

    def view(self, entry):
        """The bytes of a {filename, subfolder, type} entry."""
        return self.get("/view", **entry).content


def _decode(message):
    if isinstance(message, str):
        return json.loads(message)
    kind, number = int.from_bytes(message[:4], "big"), int.from_bytes(message[4:8], "big")
    if kind == TEXT:  # the number is the length of the node's id
        return {"type": "text", "data": message[8 + number :].decode()}
    return {"type": "preview" if kind == PREVIEW_IMAGE else "binary", "data": message[8:]}


def _is_last(event, prompt_id):
    return event["type"] == "executing" and event["data"]["node"] is None and event["data"]["prompt_id"] == prompt_id
