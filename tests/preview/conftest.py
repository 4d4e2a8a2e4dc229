import pytest
from sheen.imaging.reference import prepare_reference
from sheen.imaging.samples import sample_reference
from sheen.preview.material import learn_material


@pytest.fixture(scope="session")
def patch():
    return prepare_reference(sample_reference())


@pytest.fixture(scope="session")
def threads(patch):
    return learn_material(*patch)
