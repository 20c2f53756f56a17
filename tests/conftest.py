import os
from pathlib import Path

import pytest

from reportgen.process_settings import ONE_THREAD

# Tests run side by side, and BLAS threads would only get in each other's way.
os.environ.update(ONE_THREAD)

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data files that CI keeps beside the checkout."""
    if not os.environ.get("REPORTGEN_ALL_TESTS"):
        pytest.skip("the public data files are tested in CI")
    return REAL_DATA
