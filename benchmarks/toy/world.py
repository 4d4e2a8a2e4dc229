"""Shapes × colours × textures, drawn straight in latent space.

A latent is 16 × 16 cells of red, green, blue and roughness. It decodes to 128 px, where roughness is the depth of a
one-pixel weave, which Flatten removes as it does stitches. A texture is a grating of roughness.
"""

import math
import random
import zlib

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw

CELLS, PIXELS = 16, 128
TOKENS, TEXT_WIDTH = 8, 96
WEAVE_DEPTH = 0.14

COLOURS = {
    "yellow": (0.85, 0.8, 0.15),
    "silver": (0.6, 0.6, 0.62),
    "red": (0.85, 0.15, 0.15),
    "green": (0.15, 0.65, 0.2),
    "blue": (0.15, 0.3, 0.85),
    "brown": (0.5, 0.3, 0.15),
    "pink": (0.85, 0.5, 0.65),
    "purple": (0.5, 0.15, 0.7),
    "orange": (0.85, 0.5, 0.15),
    "teal": (0.15, 0.65, 0.65),
}
# Corners, turn in degrees, width and height. The nouns are those of the trainer's complementary prompts, and more.
SHAPES = {
    "dog": (24, 0, 1, 1),
    "robot": (4, 45, 1.1, 1.1),
    "car": (24, 0, 1.1, 0.65),
    "train": (4, 45, 1.3, 0.7),
    "house": (5, -90, 1.1, 1.1),
    "boat": (3, 90, 1.3, 1.1),
    "horse": (4, 45, 0.7, 1.3),
    "bird": (3, 0, 1.1, 1.3),
    "tree": (3, -90, 1.3, 1.1),
    "rose": (6, 0, 1.1, 1.1),
    "kite": (4, 0, 1.15, 1.15),
    "egg": (24, 0, 0.7, 1.1),
}
# Angle in degrees and period in cells. No seen texture has the unseen one's angle or its period.
TEXTURES = {f"t{angle}p{period}": (angle, period) for angle in (0, 25, 65, 90, 115, 135, 155) for period in (3, 5)}
UNSEEN = (45, 4)

_WEAVE = (np.indices((PIXELS, PIXELS)).sum(0) % 2 * 2 - 1).astype(np.float32)


def draw(shape, colour, texture, source: random.Random):
    corners, turn, width, height = SHAPES[shape]
    radius, middle = source.uniform(23, 28), [32 + source.uniform(-3, 3) for _ in range(2)]
    angles = [math.radians(turn + 360 * corner / corners) for corner in range(corners)]
    canvas = Image.new("F", (4 * CELLS, 4 * CELLS))
    outline = [(middle[0] + radius * width * math.cos(a), middle[1] + radius * height * math.sin(a)) for a in angles]
    ImageDraw.Draw(canvas).polygon(outline, 1.0)
    mask = torch.from_numpy(np.array(canvas.reduce(4)))
    rgb = torch.lerp(torch.ones(3, 1, 1), torch.tensor(COLOURS[colour]).view(3, 1, 1), mask)
    roughness = mask * (1 + torch.cos(phase(texture) + source.uniform(0, math.tau))) / 2 if texture else 0 * mask
    return to_latent(rgb, roughness)


def phase(texture):
    angle, period = math.radians(texture[0]), texture[1]
    rows, columns = torch.meshgrid(torch.arange(CELLS), torch.arange(CELLS), indexing="ij")
    return math.tau * (columns * math.cos(angle) + rows * math.sin(angle)) / period


def to_latent(rgb, roughness):
    return torch.cat([3 * (rgb - 0.75), 3 * roughness[None] - 0.5])


def from_latent(latent):
    return (latent[:3] / 3 + 0.75).clamp(0, 1), ((latent[3] + 0.5) / 3).clamp(0, 1)


def decode(latent):
    rgb, roughness = (F.interpolate(part.view(1, -1, CELLS, CELLS), PIXELS)[0] for part in from_latent(latent))
    return (rgb + WEAVE_DEPTH * roughness * torch.from_numpy(_WEAVE)).clamp(0, 1).movedim(0, -1).contiguous().numpy()


def encode(picture):
    pixels, cell = torch.from_numpy(picture).movedim(-1, 0), PIXELS // CELLS
    roughness = F.avg_pool2d(pixels * torch.from_numpy(_WEAVE), cell).mean(0) / WEAVE_DEPTH
    return to_latent(F.avg_pool2d(pixels, cell), roughness)


def embed(text):
    """A fixed random vector for each word. Like CLIP's, each token also carries some of those before it."""
    words = [*text.replace(",", "").split(), *["<end>"] * TOKENS][:TOKENS]
    vectors = torch.stack([_word_vector(word) for word in words])
    return F.layer_norm(vectors + 0.5 * vectors.cumsum(0), (TEXT_WIDTH,))


def _word_vector(word):
    return torch.randn(TEXT_WIDTH, generator=torch.Generator().manual_seed(zlib.crc32(word.encode())))


def example(source: random.Random):
    """A latent and its caption. Captions leave things out now and then, as real ones do."""
    shape, colour = source.choice(list(SHAPES)), source.choice(list(COLOURS))
    texture = source.choice(list(TEXTURES)) if source.random() < 0.7 else None
    style = texture or (f"unknown{source.random()}" if source.random() < 0.4 else None)
    words = ["a", *([colour] if source.random() < 0.85 else []), shape, *(["in", style, "style"] if style else [])]
    if source.random() < 0.1:
        words = [f"unknown{source.random()}" for _ in range(source.randrange(6))]
    return draw(shape, colour, TEXTURES.get(texture), source), " ".join(words)
