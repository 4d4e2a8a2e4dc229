"""What Instant Paint and Painting Condition take for the shape in a picture."""

import cv2
import numpy as np
import pytest
from sheen.imaging.filters import blur
from sheen.imaging.geometry import shrink
from sheen.imaging.masks import fill_holes, pieces
from sheen.painterly.condition import RENDER, ConditionConfig, make_condition
from sheen.painterly.drawing import read_drawing
from sheen.painterly.instant import PaintConfig, light_drawing, paint

RED, BLUE = (0.8, 0.1, 0.1), (0.1, 0.2, 0.8)
BODY = (400, 300), (150, 90), 0, 0, 360


def page(colour=(1, 1, 1), shape=(600, 800)):
    return np.full((*shape, 3), colour, np.float32)


def write(picture, text, corner, colour, size=3):
    ink = cv2.putText(np.zeros((600, 800), np.uint8), text, corner, cv2.FONT_HERSHEY_SIMPLEX, size, 255, 4 * size)
    return np.where(ink[..., None] > 127, np.float32(colour), picture)


def photographed(ruled=False, on_desk=False):
    """A pencil ellipse on unevenly lit, grainy paper."""
    picture = page((0.9, 0.88, 0.82))
    for y in range(20, 600, 35) if ruled else ():
        cv2.line(picture, (0, y), (800, y + 6), (0.6, 0.7, 0.85), 2)
    cv2.ellipse(picture, *BODY, (0.25, 0.25, 0.28), 3)
    if on_desk:
        sheet = cv2.fillConvexPoly(page((0, 0, 0)), np.array([[130, 70], [690, 50], [700, 540], [120, 550]]), (1, 1, 1))
        picture = np.where(sheet > 0, picture, np.float32([0.45, 0.22, 0.12]))
    grain = np.random.default_rng(0).normal(0, 0.01, picture.shape)
    return (picture * np.linspace(0.8, 1, 800)[:, None] + grain).clip(0, 1).astype(np.float32)


def overlap(found, wanted):
    found = cv2.resize(found, wanted.shape[::-1]) > 0.5
    return (found & wanted).sum() / (found | wanted).sum()


ELLIPSE = fill_holes(cv2.ellipse(np.zeros((600, 800), np.uint8), *BODY, 1, 3) > 0)


@pytest.mark.parametrize("setting", [{}, {"ruled": True}, {"on_desk": True}], ids=["plain", "ruled", "desk"])
def test_a_sketch_is_found_on_photographed_paper(setting):
    drawing = read_drawing(photographed(**setting), None)
    assert overlap(drawing.silhouette, ELLIPSE) > 0.93
    assert drawing.colours is None


@pytest.mark.parametrize("is_clear", [True, False], ids=["transparent", "white"])
def test_a_photo_on_a_canvas_reads_as_the_photo(is_clear):
    canvas = np.pad(photographed(), ((300, 300), (300, 300), (0, 0)), constant_values=1)
    transparency = np.pad(np.zeros((600, 800), np.float32), 300, constant_values=is_clear)
    assert overlap(read_drawing(canvas, transparency).silhouette, ELLIPSE) > 0.93


def test_coloured_words_keep_their_colours_and_holes():
    drawing = read_drawing(write(write(page(), "BOB", (60, 250), RED, 5), "ODD", (300, 500), BLUE, 5), None)
    shape = drawing.silhouette > 0.5
    assert (pieces(fill_holes(shape) & ~shape)[1] > 20).sum() == 8
    for colour in (RED, BLUE):
        assert (np.abs(drawing.colours[shape] - colour).max(axis=1) < 0.05).mean() > 0.35


@pytest.mark.parametrize(("disc", "words", "has_shadow"), [(1, 0, True), (0, 1, False), (1, 1, False)])
def test_no_shadow_falls_where_there_is_lettering(disc, words, has_shadow):
    picture = cv2.circle(page(), (400, 250), 220, RED, -1) if disc else page()
    picture = write(picture, "S H O P", (220, 570), BLUE) if words else picture
    assert light_drawing(picture, None, PaintConfig(size=256)).passes.shadow.any() == has_shadow


def test_the_inner_lines_of_a_fine_pen_stay_strong_in_a_small_painting():
    picture = cv2.line(cv2.ellipse(page(), *BODY, (0, 0, 0), 1), (330, 300), (470, 300), (0, 0, 0), 1)
    assert light_drawing(picture, None, PaintConfig(size=128)).passes.contours[50:78, 64].max() > 0.9


def test_a_fine_pens_open_stroke_is_part_of_the_shape():
    picture = cv2.line(cv2.ellipse(page(), *BODY, (0, 0, 0), 1), (400, 390), (400, 560), (0, 0, 0), 1)
    assert (cv2.resize(read_drawing(picture, None).silhouette, (800, 600))[420:550, 400] > 0.5).all()


def test_a_large_painting_is_a_small_one_with_more_detail():
    configs = [PaintConfig(size=size) for size in (384, 768)]
    picture = cv2.circle(page(), (400, 300), 220, RED, -1)
    small, large = (paint(light_drawing(picture, None, config), config.exemplar(), config) for config in configs)
    assert np.abs(shrink(large, 24) - shrink(small, 24)).mean() < 0.02
    halved = cv2.resize(shrink(large, 384), (768, 768))
    assert np.abs(large - halved)[300:460, 300:460].mean() > 0.002


def test_a_renders_silhouette_leaves_out_its_shadow():
    ball = cv2.circle(np.zeros((512, 512), np.uint8), (230, 240), 120, 1, -1) > 0
    shadow = blur(cv2.ellipse(np.zeros((512, 512), np.float32), (330, 350), (130, 35), 0, 0, 360, 1, -1), 4)
    body = np.linspace(0.9, 0.4, 512)[:, None] * np.float32([0.9, 0.4, 0.2])
    picture = np.where(ball[..., None], body, 0.9 - 0.4 * shadow[..., None]).astype(np.float32)
    assert overlap(make_condition(picture, None, ConditionConfig(kind=RENDER)).silhouette, ball) > 0.93
