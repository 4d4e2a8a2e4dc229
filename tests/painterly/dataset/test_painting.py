"""Exemplars, their scans, colour and Instant Paint."""

import colorsys
import subprocess
import sys
from itertools import combinations

import cv2
import numpy as np
import pytest
from sheen.cli import main
from sheen.imaging.color import rgb_to_lab
from sheen.imaging.files import read_picture, write_picture
from sheen.imaging.filters import blur, grey
from sheen.imaging.masks import erode, grow
from sheen.painterly.instant import PaintConfig, light_drawing, paint
from sheen.painterly.media.exemplar import painted_for, synthetic_exemplar
from sheen.painterly.media.library import find_media, read_scan
from sheen.painterly.media.scans import align
from sheen.painterly.media.sheets import reference_sheet
from sheen.painterly.media.tint import COLORS, colorize, paint_color
from sheen.painterly.prompts import MEDIA
from sheen.painterly.studio.stage import ROUGHNESS
from sheen.support.errors import SheenError

DISC = (np.hypot(*(np.indices((200, 300)) - 100)) < 70).astype(np.float32)
SILHOUETTE = np.dstack([1 - DISC] * 3)


def painted(picture=SILHOUETTE, transparency=None, **settings):
    config = PaintConfig(size=96, **settings)
    subject = light_drawing(picture, transparency, config)
    return paint(subject, config.exemplar(), config), subject.passes


def test_each_roughness_uses_the_papers_sphere():
    assert [painted_for(value) for value in ROUGHNESS] == [0, 0.24, 0.24, 0.24, 0.47, 0.47, 0.7]


def test_the_24_colours_are_far_apart_and_paper_stays_white():
    labs = [rgb_to_lab(paint_color(name)[None, None]) for name in COLORS]
    assert len(labs) == 24
    assert min(np.linalg.norm(a - b) for a, b in combinations(labs, 2)) > 15
    for colour in map(paint_color, COLORS):
        black, dark, middle, white = colorize(np.array([0, 0.2, 0.5, 1]), colour)
        assert np.allclose([black, middle, white], [[0] * 3, colour, [1] * 3], atol=1e-5)
        assert colorsys.rgb_to_hls(*dark)[0] == pytest.approx(colorsys.rgb_to_hls(*colour)[0], abs=1e-3)


@pytest.mark.parametrize("medium", MEDIA)
def test_gloss_brightens_the_highlight_against_the_body(medium):
    (matte, _), (glossy, passes) = (painted(medium=medium, gloss=word) for word in ("very matte", "glossy"))
    spot, body = passes.specular[0.12] > 3, erode(passes.mask > 0.5, 3)
    dull, shiny = (grey(p)[spot].mean() - np.median(grey(p)[body]) for p in (matte, glossy))
    assert shiny > dull + 0.1
    assert glossy[:4].min() > 0.99


def test_the_highlight_follows_the_lamp():
    lit = [painted(light=angle) for angle in (-60, 60)]
    left, right = (blur(grey(picture) * erode(passes.mask > 0.5, 6), 2).argmax() % 96 for picture, passes in lit)
    assert left < 44 < 52 < right


@pytest.mark.parametrize("level", [0, 1])
def test_a_silhouette_on_transparency_paints_like_one_on_white(level):
    picture, passes = painted(np.full_like(SILHOUETTE, level), 1 - DISC)
    assert np.abs(passes.mask - painted()[1].mask).mean() < 0.02
    assert picture[48, 30, 0] > picture[48, 30, 2] + 0.2


def test_clip_art_keeps_its_colours():
    halves = np.where(np.arange(300)[:, None] < 100, (0.1, 0.2, 0.9), (0.9, 0.1, 0.1))
    picture = painted(np.where(DISC[..., None], halves, 1).astype(np.float32))[0]
    assert [picture[45:60, x : x + 12].mean(axis=(0, 1)).argmax() for x in (22, 60)] == [2, 0]


def test_a_named_colour_keeps_the_dark_and_light_marks_of_clip_art():
    face = np.where(DISC[..., None], (0.9, 0.5, 0.1), 1).astype(np.float32)
    face[85:115, 55:85], face[85:115, 115:145] = 0, 0.92
    picture = painted(face, color="blue", light=0, gloss="very matte")[0].mean(axis=2)
    dark, body, light = (picture[44:52, x - 3 : x + 3].mean() for x in (35, 48, 61))
    assert dark + 0.15 < body < light - 0.1


def test_without_its_shadow_a_painting_leaves_the_paper_clean():
    with_shadow, passes = painted()
    floor = (passes.shade > 0.2) & ~grow(passes.mask > 0, 3)
    assert with_shadow[floor].mean() < 0.9 < 0.97 < painted(shadow=False)[0][floor].mean()


def test_a_tilted_dim_photo_of_a_painted_sheet_gives_back_the_painting():
    sheet, original = reference_sheet(0.47), synthetic_exemplar("watercolor", 0.47, 128).tone
    sheet[770:1794, 188:1212] = cv2.resize(original, (1024, 1024))[..., None]
    corners = np.float32([(0, 0), (1400, 0), (1400, 1980), (0, 1980)])
    tilt = cv2.getPerspectiveTransform(corners, np.float32([(1300, 60), (1350, 950), (40, 900), (80, 100)]))
    photo = cv2.warpPerspective(sheet, tilt, (1400, 1000)) * np.linspace(0.7, 0.85, 1400, dtype=np.float32)[:, None]
    scan = align(photo * np.float32([1, 0.96, 0.88]))
    assert scan.roughness == 0.47
    assert np.abs(scan.exemplar(128).tone - original).mean() < 0.015


def test_freehand_spheres_are_found_and_named_by_roughness(tmp_path):
    original = synthetic_exemplar("oil painting", 0.24, 192).tone
    for name in ("0", "r0.24", "sphere_70"):
        write_picture(
            tmp_path / "Ana" / "Gouache_paint" / f"{name}.JPG", np.pad(original, ((60, 9), (5, 140)), "maximum")
        )
    (medium,) = find_media(tmp_path)
    assert (medium.name, medium.artist, sorted(medium.files)) == ("gouache paint", "Ana", [0, 0.24, 0.7])
    assert np.abs(blur(medium.exemplar(0.24, 192).tone - original, 2)).mean() < 0.02


def test_a_picture_without_a_sphere_is_named(tmp_path):
    for name, picture in {"blank": np.ones((99, 99)), "noise": np.random.default_rng(0).random((99, 99))}.items():
        write_picture(tmp_path / f"{name}.png", picture)
        with pytest.raises(SheenError, match=f"{name}.png: no painted sphere"):
            read_scan(tmp_path / f"{name}.png")


def test_the_hand_drawn_sphere_lends_its_colours(shared_data, tmp_path):
    write_picture(tmp_path / "disc.png", SILHOUETTE)
    options = ["--exemplar", shared_data / "stylit" / "source_style.png", "--size", 96, "-o", tmp_path / "out.png"]
    assert main(["paint", *map(str, [tmp_path / "disc.png", *options])]) == 0
    picture = read_picture(tmp_path / "out.png")[0]
    assert picture[:8].mean(axis=(0, 1)).argmax() == 0
    assert picture[30:50, 35:60].mean(axis=(0, 1)).argmin() == 0


def test_a_silhouette_needs_neither_mitsuba_nor_trimesh(tmp_path):
    write_picture(tmp_path / "disc.png", SILHOUETTE)
    script = "import sys; sys.modules.update(mitsuba=None, trimesh=None); from sheen.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "paint", "disc.png", "-o", "out.png", "--size=64"], cwd=tmp_path)
    assert read_picture(tmp_path / "out.png")[0].std() > 0.1
