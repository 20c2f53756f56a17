import pytest

from reportgen import InputError
from reportgen.config.loading import load_config
from reportgen.readers.loading import load_datasets


@pytest.fixture
def write(tmp_path):
    def write(content, name="lab.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def load(write):
    """Load a path, a frame or a file's content for one model, raising that model's error."""

    def load(source, model=None, target="y", **keys):
        path = write(source) if isinstance(source, str | bytes) else source
        config = {
            "datasets": {"lab": {"path": path, "target": target, **keys}},
            "models": {"m": model or {"kind": "gp"}},
        }
        dataset = load_datasets(load_config(config))[0]
        if isinstance(part := dataset.training or dataset.given["m"], InputError):
            raise part
        return dataset

    return load
