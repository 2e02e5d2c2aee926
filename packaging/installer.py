"""Wrap the bundle that PyInstaller left in `dist` into an installer, which goes there too."""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
DIST = HERE.parent / "dist"
PROJECT = tomllib.loads((HERE.parent / "pyproject.toml").read_text("utf-8"))["project"]
NAME = f"desktop-cbir-{PROJECT['version']}"


def windows(scratch):
    """Make a setup program with NSIS. It installs for one user, with no administrator."""
    bundle, setup = DIST / "desktop-cbir", DIST / f"{NAME}-setup.exe"
    values = {"VERSION": PROJECT["version"], "BUNDLE": bundle, "SETUP": setup}
    if sys.platform != "win32":  # Wine often has no 32-bit half; Windows' NSIS has only that.
        values["TARGET"] = "amd64-unicode"
    defines = (f"-D{name}={value}" for name, value in values.items())
    subprocess.check_call(["makensis", "-V2", *defines, HERE / "windows.nsi"])
    return setup


def macos(scratch):
    """Make a disk image from which the application is dragged into Applications."""
    image = DIST / f"{NAME}-{platform.machine()}.dmg"
    subprocess.check_call(["ditto", DIST / "Desktop CBIR.app", scratch / "Desktop CBIR.app"])
    (scratch / "Applications").symlink_to("/Applications")
    contents = "-volname", "Desktop CBIR", "-srcfolder", scratch
    subprocess.check_call(["hdiutil", "create", "-ov", "-format", "UDZO", *contents, image])
    return image


def linux(scratch):
    """Make a Debian package. On other systems, the bundle's own folder serves."""
    kind = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    program, package = scratch / "opt" / "desktop-cbir", DIST / f"{NAME}-{kind}.deb"
    shutil.copytree(DIST / "desktop-cbir", program, symlinks=True)
    for folder in "DEBIAN", "usr/bin":
        (scratch / folder).mkdir(parents=True)
    (program / "share").rename(scratch / "usr" / "share")
    (scratch / "usr" / "bin" / "desktop-cbir").symlink_to("../../opt/desktop-cbir/desktop-cbir")
    fields = {
        "Package": "desktop-cbir",
        "Version": PROJECT["version"],
        "Architecture": kind,
        "Maintainer": "The Desktop CBIR project",
        "Section": "graphics",
        "Depends": f"libc6 (>= {platform.libc_ver()[1]}), libegl1, libgl1, libxcb1, fontconfig",
        "Description": PROJECT["description"],
    }
    (scratch / "DEBIAN" / "control").write_text("".join(f"{k}: {v}\n" for k, v in fields.items()))
    scratch.chmod(0o755)
    subprocess.check_call(["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", scratch, package])
    return package


SYSTEMS = {"windows": windows, "macos": macos, "linux": linux}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("system", choices=SYSTEMS)
    with tempfile.TemporaryDirectory() as folder:
        print(SYSTEMS[parser.parse_args().system](Path(folder)))
