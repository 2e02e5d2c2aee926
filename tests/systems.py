"""What not every system can stage."""

import sys

import pytest

WINDOWS = sys.platform == "win32"
any_bytes_in_names = pytest.mark.skipif(
    sys.platform != "linux", reason="Only Linux takes any bytes in a file's name."
)


def link(path, target):
    """Make a symbolic link, or skip the test."""
    if WINDOWS:
        pytest.skip("On Windows, only an administrator may make symbolic links.")
    path.symlink_to(target)
