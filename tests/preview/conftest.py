from dataclasses import replace

import pytest
from sheen.embroidery.style import Style
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_reference
from sheen.preview.material import learn_material


@pytest.fixture(scope="session")
def patch():
    return prepare_reference(sample_reference())


@pytest.fixture(scope="session")
def threads(patch):
    """The sample's surface, in a style that no reading can change."""
    return replace(learn_material(*patch, fill="tatami"), style=Style(outline="satin", size_mm=60))
