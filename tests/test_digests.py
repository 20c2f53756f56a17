import hashlib
from itertools import count

import pytest

from reportgen import InputError, digests
from reportgen.digests import read_with_sha256

WHOLE = b"y\n1\n2\n3\n"


@pytest.mark.parametrize("half_is_an_error", [False, True])
def test_a_file_that_is_rewritten_while_it_is_read_is_read_again(tmp_path, half_is_an_error):
    path, attempts = tmp_path / "data.csv", count()
    path.write_bytes(b"y\n0\n")

    def read():
        if next(attempts):
            return path.read_bytes()
        path.write_bytes(WHOLE)
        if half_is_an_error:
            raise InputError("The last row is cut short.")
        return WHOLE[:4]

    assert read_with_sha256(path, read) == (WHOLE, hashlib.sha256(WHOLE).hexdigest())


def test_a_file_that_never_rests_is_refused(tmp_path):
    (path := tmp_path / "data.csv").write_bytes(WHOLE)
    with pytest.raises(InputError, match=r"data\.csv keeps changing"):
        read_with_sha256(path, lambda: path.write_bytes(path.read_bytes() + b"4\n"))


def test_an_error_in_a_file_at_rest_is_raised_as_it_is(tmp_path):
    (path := tmp_path / "data.csv").write_bytes(b"\xff")
    with pytest.raises(UnicodeDecodeError):
        read_with_sha256(path, lambda: path.read_text("utf-8"))


def test_a_large_file_that_changes_gets_a_new_digest(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "LARGE_BYTES", 1)
    path = tmp_path / "data.csv"
    for content in (WHOLE, WHOLE, WHOLE + b"4\n"):
        path.write_bytes(content)
        assert digests.sha256_of(path) == hashlib.sha256(content).hexdigest()
