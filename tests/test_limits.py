"""Input past a limit of docs/reference.md is refused before it is parsed, and every picture goes through one reader."""

import os
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sheen.cli import main
from sheen.imaging.files import read_picture
from sheen.lora_train.files import MAX_LORA_BYTES, read_lora
from sheen.painterly.studio.tracer import meshes
from sheen.support import tables
from sheen.support.errors import SheenError

FOUR_TRIANGLES = {
    "quads.obj": b"f 1 2 3 4\n\tf 1 2 3 4 # two more\n",
    "binary.stl": bytes(80) + struct.pack("<I", 4) + bytes(4 * 50),
    "text.stl": b"solid\n" + b"facet normal 0 0 1\nendfacet\n" * 4,
    "any.ply": b"ply\nformat ascii 1.0\nelement vertex 3\nelement face 4\nend_header\n",
}


@pytest.mark.parametrize("name", FOUR_TRIANGLES)
def test_triangles_are_counted_before_a_mesh_is_parsed(tmp_path, monkeypatch, name):
    (tmp_path / name).write_bytes(FOUR_TRIANGLES[name])
    monkeypatch.setattr(meshes, "_parse", lambda *_: int("parsed"))
    for limit, outcome in ((3, "more than 3 triangles"), (4, "parsed")):
        monkeypatch.setattr(meshes, "MAX_TRIANGLES", limit)
        with pytest.raises(ValueError, match=outcome):
            meshes.read_mesh(tmp_path / name)


def test_a_table_is_refused_at_the_row_that_passes_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 600)
    (tmp_path / "a.csv").write_text("a,b\n" * 301 + '"never reached')
    with pytest.raises(SheenError, match="more than 600 cells"):
        tables.read_table(tmp_path / "a.csv")


@pytest.mark.skipif(os.name == "nt", reason="the file would not be sparse")
def test_a_lora_is_refused_by_its_size(tmp_path):
    (tmp_path / "a.safetensors").touch()
    os.truncate(tmp_path / "a.safetensors", MAX_LORA_BYTES + 1)
    with pytest.raises(SheenError, match="8 GiB"):
        read_lora(tmp_path / "a.safetensors")


def test_only_the_one_reader_decodes_pictures():
    root = Path(tables.__file__).parents[1]
    tops = [path.parent for path in root.glob("[!.]*/__init__.py")]
    texts = {path: path.read_text(encoding="utf-8") for top in tops for path in top.rglob("*.py")}
    readers = {path for path, text in texts.items() if any(w in text for w in ("Image.open", "imread", "imdecode"))}
    helpers = {root / "metrics" / "folders.py", root / "imaging" / "vectors.py"}  # for headers, and for resvg's output
    assert readers == {root / "imaging" / "files.py", *helpers}


def test_each_format_scores_as_its_clean_copy(shared_data, tmp_path):
    """Scoring looks at the header by itself, where a turned photo has its sides swapped."""
    files = [shared_data / "formats" / name for name in ("exif/Landscape_5.jpg", "cmyk.jpg", "adobe_rgb.jpg")]
    for file in files:
        Image.fromarray(np.rint(read_picture(file)[0] * 255).astype(np.uint8)).save(tmp_path / "clean.bmp")
        output = tmp_path / f"{file.stem}.csv"
        assert main(["score", str(file), "-d", str(tmp_path / "clean.bmp"), "-m", "histogram", "-o", str(output)]) == 0
        header, row, *_ = tables.read_table(output)
        assert [float(cell) for name, cell in zip(header, row, strict=True) if name.lower().startswith("hist")] == [0]
