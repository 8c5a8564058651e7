import os
import stat

import pytest

from boundfit import InputError
from boundfit.core.files import read_bytes, write_text

resource = pytest.importorskip("resource")


def test_a_write_that_runs_out_of_room_leaves_the_old_file_whole(tmp_path):
    file = tmp_path / "result.json"
    file.write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(InputError, match="Cannot write"):
            write_text(file, "new" * 100_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"result.json": "old"}


def test_a_link_and_the_permissions_outlive_a_write(tmp_path):
    file, link = tmp_path / "private.json", tmp_path / "link.json"
    file.touch(0o600)
    link.symlink_to(file)
    write_text(link, "new")
    assert link.is_symlink()
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(tmp_path / "pipe", "text")
        assert reader.read() == b"text"


def test_a_tilde_is_a_home_only_if_there_is_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("~result.json", "~/home.json"):
        write_text(name, "text")
        assert read_bytes(name, 9) == b"text"
    assert {file.name for file in tmp_path.iterdir()} == {"~result.json", "home.json"}


@pytest.mark.parametrize("name", ["", "a\0b", "x" * 300, b"bytes"])
def test_a_name_that_no_file_can_have_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"Cannot write|name of a file"):
        write_text(name, "text")
