"""Draw the README's picture, with .venv's Python: one logo in the styles that are read from four drawn pieces."""

from pathlib import Path

from sheen.embroidery.artwork.reader import read_artwork
from sheen.embroidery.stitches.config import StitchConfig
from sheen.embroidery.stitches.planner import plan_stitches
from sheen.imaging.files import write_picture
from sheen.imaging.samples import sample_badge, sample_design, sample_reference, sample_sequins
from sheen.plots.sheet import Cell, draw_sheet
from sheen.preview.drawing import DrawingConfig, Look, draw_pattern
from sheen.preview.material import material_of
from sheen.preview.render import instant_preview


def badge_in(fill, width_mm, cloth):
    artwork = read_artwork(sample_badge())
    plan = plan_stitches(artwork, StitchConfig(width_mm, fill=fill))
    return draw_pattern(plan, DrawingConfig(900, cloth), Look(artwork=artwork)).picture


if __name__ == "__main__":
    pieces = [
        sample_reference(),
        badge_in("cross", 60, "#d9cdb4"),
        sample_sequins(),
        badge_in("chenille", 70, "#3a4150"),
    ]
    materials = list(map(material_of, pieces))
    rows = [
        [Cell(piece, "From this piece") for piece in pieces],
        [Cell(instant_preview(item, sample_design())[0], f"Read as {item.style.fill}") for item in materials],
    ]
    write_picture(Path(__file__).parents[1] / "docs" / "images" / "instant_preview.jpg", draw_sheet(rows, 400))
