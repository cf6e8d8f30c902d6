import pytest
from importing_rig import Report


@pytest.fixture
def report(tmp_path):
    return Report(tmp_path)
