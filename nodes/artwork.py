"""The node that loads artwork in any usual format."""

from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
from comfy_api.latest import io, ui

from ..imaging.files import ARTWORK_SUFFIXES, VECTOR_SIDE, VECTOR_SIDES, read_picture
from ..imaging.geometry import shrink
from ..support.errors import SheenError
from .convert import to_tensor
from .inputs import input_fingerprint, input_path, upload_button
from .pictures import CATEGORY

_THUMBNAIL = 512


def _path(file: str) -> Path:
    """The front end marks a file from the output folder as `name [output]`."""
    name, folder = folder_paths.annotated_filepath(file)
    return input_path(str(Path(folder, name)) if folder else name)


class LoadArtwork(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        folder = Path(folder_paths.get_input_directory())
        files = sorted(path.name for path in folder.glob("*") if path.suffix.lower() in ARTWORK_SUFFIXES)
        return io.Schema(
            node_id="SheenLoadArtwork",
            display_name="Load Artwork",
            category=CATEGORY,
            description="Loads SVG, PDF, AI, HEIC and every usual picture, upright and in its true colours.",
            search_aliases=["load svg", "load pdf", "illustrator", "vector", "heic", "load image", "upload logo"],
            hidden=[io.Hidden.prompt, io.Hidden.unique_id],
            inputs=[
                io.Combo.Input(
                    "file",
                    options=files,
                    upload=io.UploadType.image,
                    tooltip="A file in ComfyUI's input folder.",
                    extra_dict=upload_button("Upload SVG, PDF, AI or HEIC", ARTWORK_SUFFIXES | {".eps"}),
                ),
                io.Int.Input(
                    "size",
                    default=VECTOR_SIDE,
                    min=VECTOR_SIDES[0],
                    max=VECTOR_SIDES[1],
                    optional=True,
                    advanced=True,
                    tooltip="The long side at which a vector file is drawn. Allow 4 pixels for each mm to be sewn.",
                ),
                io.Int.Input(
                    "page",
                    default=0,
                    min=0,
                    max=9999,
                    optional=True,
                    advanced=True,
                    tooltip="Which page of a PDF, from 1, if it has several.",
                ),
            ],
            outputs=[
                io.Image.Output(tooltip="In sRGB."),
                io.Mask.Output(tooltip="1 where it is transparent, as Load Image gives it."),
            ],
        )

    @classmethod
    def validate_inputs(cls, file: str) -> bool:
        """So that a file in a subfolder, or one just uploaded, need not be in the list."""
        return True

    @classmethod
    def fingerprint_inputs(cls, file: str | None = "", **_: Any) -> Any:
        return input_fingerprint(lambda name: [_path(name)], file)

    @classmethod
    def execute(cls, file: str, size: int = VECTOR_SIDE, page: int = 0) -> io.NodeOutput:
        if "image" in cls.hidden.prompt.get(cls.hidden.unique_id, {}).get("inputs", {}):  # which the host would ignore
            raise SheenError("Load Artwork takes the file's name in `file`, not in `image` as Load Image does.")
        picture, transparency = read_picture(_path(file), size, page)
        mask = np.zeros(picture.shape[:2], np.float32) if transparency is None else transparency
        small = np.dstack([shrink(picture, _THUMBNAIL), 1 - shrink(mask, _THUMBNAIL)])
        return io.NodeOutput(to_tensor([picture]), to_tensor([mask]), ui=ui.PreviewImage(to_tensor([small])))


NODES = [LoadArtwork]
