"""Reading and writing the text files that results are kept in."""

from os import PathLike
from pathlib import Path
from typing import Any

from boundfit.errors import InputError


def checked_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be the name of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


def write_text(path: Any, text: str) -> None:
    file = checked_path(path)
    try:
        file.write_bytes(text.encode("utf-8", errors="replace"))
    except OSError as error:
        raise InputError(f"Cannot write {str(file)!r}: {error.strerror}.") from None


def read_bytes(path: Any, most: int) -> bytes:
    """The file's contents, up to `most` bytes."""
    file = checked_path(path)
    try:
        with file.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {str(file)[:200]!r}: {error.strerror}.") from None
