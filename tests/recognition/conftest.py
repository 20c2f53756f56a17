import pandas as pd
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets
from reportgen.recognition.suggestion import suggest_config
from tests.readers.conftest import load, write

__all__ = ["load", "write"]


@pytest.fixture
def suggest(write):
    """The config that `check` makes for a table with these columns."""

    def suggest(columns, target="y", **options):
        return suggest_config(write(pd.DataFrame(columns).to_csv(index=False)), target, **options)

    return suggest


@pytest.fixture
def checked(suggest):
    """The dataset that `check` would judge."""

    def checked(columns, target="y", **options):
        [dataset] = load_datasets(load_config(suggest(columns, target, **options)))
        for part in (dataset.training, *dataset.given.values()):
            if isinstance(part, InputError):
                raise part
        return dataset

    return checked
