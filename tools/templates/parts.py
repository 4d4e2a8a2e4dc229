"""Model files and runs of nodes that several families of templates use."""

from inspect import cleandoc
from typing import Any

from .graph import WIDE, Download, Graph, Link, Node

HUB = "https://huggingface.co/{}/resolve/main/{}"
DIFFUSERS_FILE = "diffusion_pytorch_model.safetensors"

SDXL = Download(
    "sd_xl_base_1.0.safetensors",
    HUB.format("stabilityai/stable-diffusion-xl-base-1.0", "sd_xl_base_1.0.safetensors"),
    "checkpoints",
)
CANNY = Download(
    "xinsir_controlnet_canny_sdxl.safetensors",
    HUB.format("xinsir/controlnet-canny-sdxl-1.0", DIFFUSERS_FILE),
    "controlnet",
)
TILE = Download(
    "xinsir_controlnet_tile_sdxl.safetensors",
    HUB.format("xinsir/controlnet-tile-sdxl-1.0", DIFFUSERS_FILE),
    "controlnet",
)


def start(graph: Graph, instructions: str, *downloads: Download) -> Node:
    """The first group: a note, with links to SDXL and `downloads`, over the checkpoint loader, which is returned.

    Write no code spans in a note: the Vue renderer draws them blue on grey.
    """
    graph.group("Start here", 400)
    graph.note("How to use this", f"{cleandoc(instructions)}\n\n{_links(SDXL, *downloads)}")
    return graph.add("CheckpointLoaderSimple", "SDXL checkpoint", ckpt_name=SDXL)


def _links(*downloads: Download) -> str:
    lines = [f"- [{item.name}]({item.url}) in models/{item.directory}" for item in downloads]
    renamed = any(not item.url.endswith(item.name) for item in downloads)
    return "\n".join(["**Models**" + renamed * " (rename each download to the name shown)", "", *lines])


def prepare(graph: Graph, node_type: str, loader: Node, **settings: Any) -> Link:
    """A Prepare node's picture. Load Image keeps transparency in its mask alone, so that is always wired."""
    return graph.add(node_type, image=loader["IMAGE"], mask=loader["MASK"], **settings)[0]


def encode(graph: Graph, title: str, checkpoint: Node, text: str | Link) -> Link:
    return graph.add("CLIPTextEncode", title, clip=checkpoint["CLIP"], text=text)[0]


def sample(graph: Graph, checkpoint: Node, fixed_seed: bool = False, **inputs: Any) -> Link:
    """The decoded picture from Euler, with the timesteps nearest to those of diffusers, which both papers use."""
    sampler = graph.add("KSampler", **{"sampler_name": "euler", "scheduler": "ddim_uniform"} | inputs)
    sampler.control = "fixed" if fixed_seed else "randomize"
    return graph.add("VAEDecode", samples=sampler[0], vae=checkpoint["VAE"])[0]


def save(graph: Graph, title: str, picture: Link, name: str) -> None:
    """The last group, which shows the picture and saves it in output/sheen."""
    graph.group("Result", WIDE, for_user=True)
    graph.add("SaveImage", title, images=picture, filename_prefix=f"sheen/{name}")
