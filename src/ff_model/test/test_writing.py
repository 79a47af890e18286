"""The rules by which every file is written."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ff_model.errors import InputError
from ff_model.io import files

NOTE = files.Kind("a note", lambda path: path.read_text("utf-8").startswith("note"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("note").write_text("note 1")


def contents():
    return {path.name: path.is_file() and path.read_bytes() for path in Path().iterdir()}


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("name", ["other", "link"])
@pytest.mark.parametrize(
    "make",
    [lambda p: p.write_text("mine"), lambda p: p.write_bytes(b"\xff"), Path.mkdir, os.mkfifo],
)
def test_another_kind_of_file_is_left_as_it_is(make, name):
    make(Path("other"))
    Path("link").symlink_to("other")
    before = contents()
    with pytest.raises(InputError, match="is not a note"):
        files.require_room(Path(name), NOTE)
    with pytest.raises(InputError, match="is not a note"):
        files.write(Path(name), b"note 2", NOTE)
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent/n", "no folder"), ("loop", "symbolic links"), ("note/n", "Not a directory")],
)
def test_a_path_that_leads_nowhere_is_refused_with_its_cause(name, cause):
    Path("loop").symlink_to("loop")
    with pytest.raises(InputError, match=cause):
        files.write(Path(name), b"note 2", NOTE)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_link_stays_a_link_and_its_file_keeps_its_mode(mode):
    Path("note").chmod(mode)
    os.utime("note", (0, 0))
    Path("link").symlink_to("note")
    files.write(Path("link"), b"note 2", NOTE)
    assert contents() == {"note": b"note 2", "link": b"note 2"}
    assert Path("link").is_symlink()
    assert Path("note").stat().st_mode & 0o777 == mode
    assert Path("note").stat().st_mtime > 0


@pytest.mark.parametrize("name", ["empty", "n" * 255])
def test_an_empty_file_is_replaced_and_not_kept(name):
    Path(name).touch()
    assert files.write(Path(name), b"note 2", NOTE, keep=True) is None
    assert contents() == {"note": b"note 1", name: b"note 2"}


@pytest.mark.parametrize("has_links", [True, False])
def test_a_kept_file_takes_no_other_files_name(has_links, monkeypatch):
    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", failing(errno.EPERM))
    Path("note.old1").write_text("mine")
    assert files.write(Path("note"), b"note 2", NOTE, keep=True) == Path("note.old2")
    assert contents() == {"note": b"note 2", "note.old1": b"mine", "note.old2": b"note 1"}


def test_a_full_disk_leaves_the_old_file_and_nothing_else(monkeypatch):
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(InputError, match="Cannot write note: No space left"):
        files.write(Path("note"), b"note 2", NOTE, keep=True)
    assert contents() == {"note": b"note 1"}


def test_a_writer_waits_for_another_process_and_goes_on_when_that_dies():
    holding = "with files.locked(Path('note')): print(flush=True); input()"
    script = f"from pathlib import Path; from ff_model.io import files\n{holding}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        other.stdout.readline()
        with files.locked(Path("note"), waiting=other.kill):
            assert other.wait(10) == -9
            files.write(Path("note"), b"note 2", NOTE)
    assert contents() == {"note": b"note 2"}
