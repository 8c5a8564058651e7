"""Reading and writing the text files that results are kept in."""

import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from boundfit.core.errors import InputError


def checked_path(path: Any) -> Path:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or "\0" in name:
        raise InputError(f"path must be the name of a file, not {path!r:.60}.")
    # Unlike Path.expanduser, this leaves a name such as "~result.json" as it is.
    return Path(os.path.expanduser(name))


def write_text(path: Any, text: str) -> None:
    """Write all of the text, or leave what was there."""
    file, contents = checked_path(path), text.encode("utf-8", errors="replace")
    try:
        if file.exists() and not (file.is_file() and os.access(file, os.W_OK)):
            # A pipe or a device cannot be replaced, and a folder or a read-only file must not be.
            file.write_bytes(contents)
        else:
            _replace(Path(os.path.realpath(file)), contents)
    except OSError as error:
        raise InputError(f"Cannot write {str(file)!r}: {error.strerror}.") from None


def _replace(file: Path, contents: bytes) -> None:
    draft = file.with_name(f".boundfit-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as stream:
            if file.exists():
                shutil.copymode(file, draft)
            stream.write(contents)
            stream.flush()
            # Some file systems report a full disk only now.
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def read_bytes(path: Any, most: int) -> bytes:
    """The file's contents, up to `most` bytes."""
    file = checked_path(path)
    try:
        with file.open("rb") as stream:
            return stream.read(most)
    except OSError as error:
        raise InputError(f"Cannot read {str(file)[:200]!r}: {error.strerror}.") from None
