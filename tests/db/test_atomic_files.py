import sys

import pytest

from tipeline.connectors.atomic_files import replacing, write_atomically


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with replacing(path) as temporary:
            temporary.write_bytes(b"half")
            raise OSError("No space left on device")

    write_atomically(path := tmp_path / "a.txt", b"old")
    with pytest.raises(OSError, match="No space"):
        write_half()
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a.txt", b"old")]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_a_private_file_is_never_readable_by_others(tmp_path):
    with replacing(tmp_path / "key", private=True) as temporary:
        assert temporary.stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
