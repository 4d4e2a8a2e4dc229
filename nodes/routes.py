"""What the panels ask the server before a run."""

import asyncio

from aiohttp import web
from server import PromptServer

from ..lora_train.selection import LoadConfig, select
from ..support.errors import SheenError
from .lora import read_named_lora


@PromptServer.instance.routes.get("/sheen/auto_blocks")
async def auto_blocks(request: web.Request) -> web.Response:
    """The blocks that `auto` takes of a file in the host's LoRA folders, or null if it cannot be read."""

    def find() -> list[int] | None:
        try:
            return select(*read_named_lora(request.query.get("lora_name", "")), LoadConfig()).report["blocks"]
        except (SheenError, OSError):
            return None

    return web.json_response(await asyncio.to_thread(find))
