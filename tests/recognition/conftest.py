from tests.readers.conftest import load, write

__all__ = ["load", "write"]
