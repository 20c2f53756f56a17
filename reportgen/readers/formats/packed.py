"""Compressed files, and formats that are not read."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.errors import InputError

_CHUNK_BYTES = 2**24
_BYTES_TO_EXTRAPOLATE = 10**8
_UNREAD = {
    "a SQLite database": (b"SQLite format 3", ".sqlite .sqlite3 .db"),
    "a DuckDB database": (None, ".duckdb"),
    "a Feather (Arrow) file": (b"ARROW1", ".feather .arrow .ipc"),
    "an HDF5 or netCDF file": (b"\x89HDF", ".h5 .hdf5 .hdf .nc"),
    "an ORC or Avro file": (b"Obj\x01", ".orc .avro"),
    "a NumPy file": (b"\x93NUMPY", ".npy .npz"),
    "a pickle": (None, ".pkl .pickle .joblib .pt"),
    "a MATLAB file": (b"MATLAB 5", ".mat"),
    "an R data file": (None, ".rds .rda .rdata"),
    "a Stata, SAS or SPSS file": (None, ".dta .sas7bdat .xpt .sav"),
    "an archive other than gzip": (None, ".zip .tar .tgz .7z .bz2 .xz .zst .lz4"),
}
"""How each begins, and its suffixes."""


def refuse_unread_format(path: Path, suffix: str) -> None:
    with path.open("rb") as file:
        start = file.read(16)
    for name, (signature, suffixes) in _UNREAD.items():
        if suffix in suffixes.split() or (signature and start.startswith(signature)):
            raise InputError(
                f"{path.name} is {name}, which reportgen does not read. Load it in Python and give "
                "the data frame as `path` to reportgen.run(), or save the table as CSV or Parquet."
            )


@contextmanager
def unpacked(path: Path, most_bytes: int) -> Iterator[Path]:
    """The file itself or, if it is gzip, its content in a temporary file of the same name."""
    with path.open("rb") as packed:
        if packed.read(2) != b"\x1f\x8b":
            yield path
            return
        packed.seek(0)
        with TemporaryDirectory(prefix="reportgen-") as folder:
            plain = Path(folder, path.name)
            try:
                with gzip.open(packed) as stream, plain.open("wb") as file:
                    while chunk := stream.read(_CHUNK_BYTES):
                        file.write(chunk)
                        expected = file.tell() * path.stat().st_size / packed.tell()
                        _check_size(path.name, file.tell(), expected, most_bytes)
            except gzip.BadGzipFile, zlib.error, EOFError:
                raise InputError(f"{path.name} is damaged or cut off. Pack it again.") from None
            yield plain


def _check_size(name: str, so_far: int, expected: float, most: int) -> None:
    """The rate so far tells early of a file that will unpack to far too much."""
    if so_far > most or (so_far > _BYTES_TO_EXTRAPOLATE and expected > 1.1 * most):
        raise InputError(
            f"{name} unpacks to more than {most // 10**6:,} MB, the limit for its format. Save "
            "the columns in use as Parquet, or a sample of the rows."
        )
