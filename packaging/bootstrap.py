"""Install Desktop CBIR beside its source, then open the window or run the tests.

It needs only Python 3.11 to 3.14. The program's libraries go into .venv, and are installed
again only when pyproject.toml changes.
"""

import argparse
import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
IN_PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=loadfile"]

INSTALLERS = {
    "apt-get": ["apt-get", "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "pacman": ["pacman", "-S", "--needed", "--noconfirm"],
}
# What Qt's wheels leave to the system, and the package that holds it for each of INSTALLERS.
LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", *["xcb-util-renderutil"] * 2),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon", "libxkbcommon"),
}
FONT = ("fonts-dejavu-core", "dejavu-sans-fonts", "ttf-dejavu")
TEST_PROGRAMS = {
    "exiftool": ("libimage-exiftool-perl", "perl-Image-ExifTool", "perl-image-exiftool"),
    "xvfb-run": ("xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"),
    "strace": ("strace", "strace", "strace"),
    "xauth": ("xauth", "xorg-x11-xauth", "xorg-xauth"),
    "xdotool": ("xdotool", "xdotool", "xdotool"),
}


def has_library(name):
    """Return whether the system can load a shared library."""
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True


def has_font():
    """Return whether Qt will find anything to write with."""
    folders = Path("/usr/share/fonts"), Path("/usr/local/share/fonts")
    return any(any(folder.rglob("*.[ot]t[fc]")) for folder in folders)


def missing_from_system(testing):
    """Return what this Linux system lacks, by name, each with its packages."""
    missing = {name: packages for name, packages in LIBRARIES.items() if not has_library(name)}
    if not has_font():
        missing["a font"] = FONT
    if testing:
        missing |= {name: each for name, each in TEST_PROGRAMS.items() if not shutil.which(name)}
    return missing


def install_commands(missing):
    """Return the commands that install what is missing, or none on an unknown distribution."""
    for column, (program, install) in enumerate(INSTALLERS.items()):
        if shutil.which(program):
            packages = sorted({packages[column] for packages in missing.values()})
            refresh = [["apt-get", "update"]] if program == "apt-get" else []
            sudo = [] if os.geteuid() == 0 else ["sudo"]
            return [sudo + command for command in [*refresh, install + packages]]
    return []


def may_install():
    """Ask at a terminal. Without one, only root goes ahead."""
    if not (sys.stdin and sys.stdin.isatty()):
        return os.geteuid() == 0
    try:
        return input("Run it now? [Y/n] ").strip().lower() in ("", "y", "yes")
    except EOFError:
        return False


def prepare_system(testing):
    """Install the system's packages, or stop with the command that will."""
    if sys.platform != "linux" or not (missing := missing_from_system(testing)):
        return
    print(f"This system lacks {', '.join(missing)}.", file=sys.stderr)
    if not (commands := install_commands(missing)):
        sys.exit("Install them with your package manager, then try again.")
    line = " && ".join(map(shlex.join, commands))
    print(f"This command installs them:\n\n    {line}\n", file=sys.stderr)
    if not may_install():
        sys.exit("Run that command, then try again.")
    for command in commands:
        # An update can fail for one source and still serve, so only the last command decides.
        status = subprocess.call(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    if status:
        sys.exit("The system's packages could not be installed. The reason is above.")


def prepare_environment(testing):
    """Make .venv hold the program and its libraries, with the test tools if asked."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = ENVIRONMENT / ("installed-for-tests" if testing else "installed")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a few minutes.", file=sys.stderr)
    usable = PYTHON.exists() and not subprocess.call([PYTHON, "-c", "import pip"])
    if not usable and subprocess.call([sys.executable, "-m", "venv", "--clear", ENVIRONMENT]):
        sys.exit(f"Cannot create {ENVIRONMENT}. On Debian or Ubuntu: sudo apt install python3-venv")
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--editable"]
    if subprocess.call([*pip, ".[test]" if testing else "."], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The Python libraries could not be installed. The reason is above.")
    for path in stamp, ENVIRONMENT / "installed":
        path.write_text(wanted)


def main():
    """Prepare what the command needs, run it, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="open the window").add_argument("folder", nargs="?")
    commands.add_parser("test", help="run the tests; further arguments go to pytest")
    arguments, further = parser.parse_known_args()
    testing = arguments.command == "test"
    if further and not testing:
        parser.error(f"unrecognized arguments: {' '.join(further)}")
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        sys.exit(f"Desktop CBIR needs Python 3.11 to 3.14, and this is {sys.version.split()[0]}.")
    prepare_system(testing)
    prepare_environment(testing)
    if testing:
        return subprocess.call([PYTHON, "-m", "pytest", *(further or IN_PARALLEL)], cwd=ROOT)
    # An absolute path cannot be taken for one of the program's commands.
    folder = [os.path.abspath(os.path.expanduser(arguments.folder))] if arguments.folder else []
    return subprocess.call([PYTHON.with_name("desktop-cbir"), *folder])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
