from pathlib import Path

import pytest

from dronespot import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real datasets are not beside the checkout")
    return folder
