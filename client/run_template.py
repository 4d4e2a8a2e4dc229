"""Run a template on a ComfyUI server: upload pictures, queue, follow the progress and download the results.

    python client/run_template.py embroidery_train_and_apply --picture "Embroidery photo" photo.jpg \\
        --picture Logo logo.png

It needs only aiohttp, which ComfyUI's own Python has.
"""

import argparse
import asyncio
import io
import json
import sys
import uuid
from pathlib import Path, PureWindowsPath

import aiohttp

TEMPLATES = Path(__file__).resolve().parent.parent / "workflows" / "api"


class JobError(Exception):
    pass


def read_template(name: str) -> dict:
    path = Path(name) if name.lower().endswith(".json") else TEMPLATES / f"{name}.json"
    if not path.exists():
        names = ", ".join(sorted(file.stem for file in TEMPLATES.glob("*.json")))
        raise JobError(f"There is no template {name}. Give a .json file or one of: {names}.")
    prompt = json.loads(path.read_bytes())
    if "nodes" in prompt:
        raise JobError(f"{path} is in the editor's format. Save it with Export (API), or take it from {TEMPLATES}.")
    return prompt


def title_of(node: dict) -> str:
    return node.get("_meta", {}).get("title", node["class_type"])


def inputs_of(prompt: dict, title: str, name: str) -> dict:
    """Nodes are found by title, since their numbers can change between versions."""
    found = [node["inputs"] for node in prompt.values() if title_of(node) == title]
    if len(found) != 1:
        titles = ", ".join(sorted(map(title_of, prompt.values())))
        raise JobError(f"{len(found)} nodes are titled {title!r}. The titles are: {titles}.")
    if name not in found[0]:  # the server would ignore it
        raise JobError(f"{title} has no input {name!r}. It has: {', '.join(found[0])}.")
    return found[0]


def value_like(old: object, text: str) -> object:
    if not isinstance(old, bool | int | float):
        return text
    try:
        return json.loads(text.lower())
    except ValueError:
        raise JobError(f"{text!r} cannot replace {json.dumps(old)}. Give a number, or true or false.") from None


async def upload(http: aiohttp.ClientSession, path: Path) -> str:
    """The name that the server gave the file. It never replaces another of the same name."""
    form = aiohttp.FormData(quote_fields=False)
    form.add_field("image", path.read_bytes(), filename=path.name)
    async with http.post("/upload/image", data=form, raise_for_status=True) as response:
        return (await response.json())["name"]


async def queue(http: aiohttp.ClientSession, prompt: dict, client_id: str) -> str:
    async with http.post("/prompt", json={"prompt": prompt, "client_id": client_id}) as response:
        answer = await response.json()
    if "error" not in answer and not answer["node_errors"]:
        return answer["prompt_id"]
    if "prompt_id" in answer:  # the server queues a prompt if any one of its outputs is valid
        await cancel(http, answer["prompt_id"])
    errors = [(title_of(prompt[key]), error) for key, node in answer["node_errors"].items() for error in node["errors"]]
    lines = [f"{title}: {error['message']}. {error['details']}" for title, error in errors]
    raise JobError("\n".join(lines) or answer["error"]["message"])


async def cancel(http: aiohttp.ClientSession, prompt_id: str) -> None:
    """Stop this job, waiting or running, and nobody else's."""
    for route, content in (("/queue", {"delete": [prompt_id]}), ("/interrupt", {"prompt_id": prompt_id})):
        (await http.post(route, json=content)).release()


async def follow(socket: aiohttp.ClientWebSocketResponse, prompt: dict, prompt_id: str) -> None:
    """Print progress until the job is in the server's history."""
    async for message in socket:
        if message.type != aiohttp.WSMsgType.TEXT:  # binary messages are previews
            continue
        kind, data = (message.json()[key] for key in ("type", "data"))
        if data.get("prompt_id") != prompt_id:
            continue
        if kind == "execution_error":
            raise JobError(f"{data['node_type']}: {data['exception_message'].strip()}")
        if kind == "execution_interrupted":
            raise JobError("The job was cancelled on the server.")
        if kind == "executing" and data["node"] is None:
            return
        if kind in ("executing", "progress") and data["node"] in prompt:
            share = f" {data['value'] / data['max']:.0%}" if data.get("max") else ""
            print(f"{title_of(prompt[data['node']])}{share}", file=sys.stderr)
    raise JobError("The server closed the connection before the job ended.")


async def download(http: aiohttp.ClientSession, prompt_id: str, folder: Path) -> None:
    """Every picture and file, and outputs.json with the scores and reports."""
    async with http.get(f"/history/{prompt_id}", raise_for_status=True) as response:
        outputs = (await response.json())[prompt_id]["outputs"]
    save(folder / "outputs.json", json.dumps(outputs, indent=1).encode())
    for key, shown in outputs.items():
        for check in shown.get("sewability", []):
            print(check["verdict"], file=sys.stderr)
        for entry in shown.get("images", []) + shown.get("files", []):
            where = {name: entry[name] for name in ("filename", "subfolder", "type")}
            path = folder / PureWindowsPath(entry["filename"]).name  # drops folders written with either slash
            async with http.get("/view", params=where, raise_for_status=True) as response:
                save(path.with_stem(f"{path.stem}_{key}") if path.exists() else path, await response.read())


def save(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    print(path)


async def run(options: argparse.Namespace) -> None:
    prompt, client_id = read_template(options.template), uuid.uuid4().hex
    for title, name, value in options.set:
        inputs = inputs_of(prompt, title, name)
        inputs[name] = value_like(inputs[name], value)
    async with aiohttp.ClientSession(options.server, timeout=aiohttp.ClientTimeout(connect=30)) as http:
        artwork = {title_of(node) for node in prompt.values() if node["class_type"] == "SheenLoadArtwork"}
        pictures = [(title, "file" if title in artwork else "image", path) for title, path in options.picture]
        for title, name, *paths in pictures + options.upload:
            inputs = inputs_of(prompt, title, name)
            inputs[name] = "\n".join([await upload(http, Path(path)) for path in paths])
        async with http.ws_connect("/ws", params={"clientId": client_id}, max_msg_size=0) as socket:
            await socket.receive()  # the greeting: from here on no event is missed
            prompt_id = await queue(http, prompt, client_id)
            try:
                await follow(socket, prompt, prompt_id)
            except asyncio.CancelledError:  # Ctrl+C
                await cancel(http, prompt_id)
                raise
        await download(http, prompt_id, options.output / prompt_id[:8])


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every letter of a name
        sys.stdout.reconfigure(errors="replace")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("template", help="A template's name, or a .json file in the API's format.")
    parser.add_argument("--picture", nargs=2, action="append", default=[], metavar=("TITLE", "FILE"))
    parser.add_argument("--upload", nargs="+", action="append", default=[], metavar="TITLE INPUT FILE")
    parser.add_argument("--set", nargs=3, action="append", default=[], metavar=("TITLE", "INPUT", "VALUE"))
    parser.add_argument("--server", default="http://127.0.0.1:8188", help="Default: %(default)s")
    parser.add_argument("-o", "--output", type=Path, default=Path("sheen-output"), help="Default: %(default)s")
    options = parser.parse_args()
    if any(len(words) < 3 for words in options.upload):
        parser.error("--upload takes a node's title, its input and one file or more")
    try:
        asyncio.run(run(options))
    except (JobError, OSError, ValueError, aiohttp.ClientError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Cancelled.")


if __name__ == "__main__":
    main()
