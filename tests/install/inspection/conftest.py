import pytest

from tests.install.inspection.made import Made


@pytest.fixture
def made(tmp_path):
    return Made(tmp_path)
