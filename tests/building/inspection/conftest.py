import pytest

from tests.building.inspection.made import Made


@pytest.fixture
def made(tmp_path):
    return Made(tmp_path)
