import numpy as np
import pytest
from sheen.painterly.inflate import inflate, light_direction
from sheen.support.errors import SheenError


@pytest.mark.parametrize("radius", [40, 230])
def test_a_disc_becomes_a_sphere(radius):
    rows, columns = np.indices((int(2.3 * radius), int(3.1 * radius)))
    x, y = columns / radius - 1.7, 1.1 - rows / radius
    z = np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    relief, inner = inflate(z > 0), z > 0.3
    assert np.abs(relief.height / radius - z)[inner].max() < 0.02 + 1 / radius
    assert (relief.normals * np.dstack([x, y, z])).sum(-1)[inner].min() > np.cos(np.radians(3))
    assert (relief.normals[z == 0] == (0, 0, 1)).all()


def test_a_hairline_and_a_full_frame_have_unit_normals():
    hairline = np.zeros((600, 300), np.float32)
    hairline[:, 100] = 1
    for silhouette in (hairline, np.ones((3, 500), np.float32)):
        np.testing.assert_allclose(np.linalg.norm(inflate(silhouette).normals, axis=-1), 1, atol=1e-5)


def test_an_empty_silhouette_is_refused():
    with pytest.raises(SheenError, match="empty"):
        inflate(np.zeros((8, 8), np.float32))


def test_light_angles_go_clockwise_from_the_top():
    directions = [light_direction(0, 0), light_direction(90, 0), light_direction(123, 90)]
    np.testing.assert_allclose(directions, [(0, 1, 0), (1, 0, 0), (0, 0, 1)], atol=1e-6)
