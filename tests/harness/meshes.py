"""Meshes and exemplars for the dataset's tests, made by code."""

import numpy as np
import pytest
from sheen.imaging.files import write_picture
from sheen.painterly.media.exemplar import synthetic_exemplar


def blob():
    """Rounded and lopsided."""
    pytest.importorskip("mitsuba")
    mesh = pytest.importorskip("trimesh").creation.icosphere(3)
    mesh.vertices *= (1 + 0.15 * np.sin(3 * mesh.vertices[:, :1] + 1)) * (1, 0.8, 0.9)
    return mesh


def write_meshes(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        blob().export(folder / name)
    return folder


def write_exemplar(path):
    """One freehand sphere, which makes a dataset of one medium."""
    write_picture(path, synthetic_exemplar("charcoal", 0.24, 128).tone)
    return path
