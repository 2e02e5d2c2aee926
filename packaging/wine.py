"""Run a Windows Python on Linux, under Wine: the tests, the main job, or the installer.

It needs Wine 8 or later, MinGW-w64, micromamba, uv, Xvfb and xdotool, and NSIS for the installer.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import main_job
from check_installs import ROOT, call, snapshot
from main_job import PIPES, Failed, require

# Wine's own versions of these fall short: numpy aborts, and LibRaw develops noise.
RUNTIME = "ucrtbase", "vcruntime140", "vcruntime140_1", "msvcp140", "vcomp140"
NOISE = re.compile(r"wine: Read access denied for device.*\n")
RANDOM = """
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size)
{ return SystemFunction036(to, size); }
"""


def windows_path(path):
    """Return how a program under Wine names a path."""
    return "Z:" + str(path).replace("/", "\\")


def imported(library, source):
    """Return the functions that one DLL takes from another."""
    table = subprocess.check_output(["x86_64-w64-mingw32-objdump", "-p", library], text=True)
    block = re.search(rf"DLL Name: {source}\.dll\n.*\n((?:\t.+\n)*)", table, re.IGNORECASE)
    return [line.split()[-1] for line in block[1].splitlines()] if block else []


class Wine:
    """A Windows 10 of its own, with Python and the project's libraries, all in `folder`."""

    def __init__(self, folder):
        self.folder, self.system = folder, folder / "prefix/drive_c/windows/system32"
        self.python = folder / "python" / "python.exe"
        self.packages = folder / "python" / "Lib" / "site-packages"
        os.environ["WINEPREFIX"], os.environ["WINEDEBUG"] = str(folder / "prefix"), "-all"
        os.environ["WINEDLLOVERRIDES"] = f"{','.join(RUNTIME)},mscms=n,b;mscoree,mshtml="
        os.environ["WINEPATH"] = windows_path(folder / "python" / "Library" / "bin")
        os.environ["LC_ALL"] = "C.UTF-8"
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Each worker would compile numpy again.
        if not (folder / "ready").exists():
            self._make()
            (folder / "ready").touch()

    def install(self, *requirements):
        """Put Windows wheels into the Python. It fails if one of them would need compiling."""
        target = "--python-platform", "x86_64-pc-windows-msvc", "--python-version", "3.11"
        wheels = "--only-binary", ":all:", "--target", self.packages
        call("uv", "pip", "install", "--quiet", *target, *wheels, *requirements)

    def run(self, *arguments, **options):
        """Run the Python to its end, which must be a good one."""
        with subprocess.Popen(["wine", self.python, *arguments], **PIPES, **options) as process:
            for line in process.stdout:
                print(NOISE.sub("", line.decode(errors="replace")), end="", flush=True)
        require(process.returncode == 0, f"Failed: python {' '.join(arguments)}")

    def _make(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        conda = "--platform", "win-64", "--channel", "conda-forge", "python=3.11", "icu"
        anew = "micromamba", "create", "--quiet", "--yes", "--prefix", self.python.parent
        call(*anew, *conda, env=os.environ | {"CONDA_OVERRIDE_WIN": "10"})
        self.install("-r", ROOT / "pyproject.toml", "--extra", "test", "--extra", "bundle")
        call("wine", "winecfg", "-v", "win10")
        call("wineserver", "--wait")
        for name in RUNTIME:
            shutil.copyfile(self.python.with_name(f"{name}.dll"), self.system / f"{name}.dll")
        font = subprocess.check_output(["fc-match", "--format", "%{file}", "sans"], text=True)
        shutil.copy(font, self.system.with_name("Fonts"))  # Wine leaves that folder empty.
        self._fill_gaps()

    def _fill_gaps(self):
        """Make the three DLLs of Windows 10 that Rust and Qt need, and Wine 8 lacks."""
        self._compile("bcryptprimitives", RANDOM)
        qt, icu = self.packages / "PySide6", self.python.parent / "Library" / "bin"
        colours = imported(qt / "plugins" / "platforms" / "qwindows.dll", "mscms")
        empty = (f"__declspec(dllexport) long long {name}() {{ return 0; }}" for name in colours)
        self._compile("mscms", "\n".join(empty))
        version = re.sub(r"\D", "", next(icu.glob("icuuc?*.dll")).stem)
        for library in icu.glob(f"icu*{version}.dll"):
            shutil.copyfile(library, self.system / library.name)
        names = imported(qt / "Qt6Core.dll", "icuuc")
        self._compile("icuuc", "", [f"{name} = icuuc{version}.{name}_{version}" for name in names])

    def _compile(self, name, code, exports=()):
        source, table = self.folder / f"{name}.c", self.folder / f"{name}.def"
        source.write_text(code + "\n")
        table.write_text("\n".join(["EXPORTS", *exports, ""]))
        inputs = [source, table] if exports else [source]
        call("x86_64-w64-mingw32-gcc", "-shared", "-o", self.system / f"{name}.dll", *inputs)


class Program(main_job.Program):
    """The program under Wine, with its paths in Windows' spelling."""

    def spelled(self, path):
        return windows_path(path)


def install_wheel(wine, scratch):
    """Install the working tree, and return a copy of it."""
    source = snapshot(scratch / "source")
    call("uv", "build", "--quiet", "--wheel", "--out-dir", scratch / "wheel", source)
    wine.install("--no-deps", "--reinstall", *(scratch / "wheel").glob("*.whl"))
    return source


def do_main_job(command, scratch, descriptor, window=None):
    """Use the program by its commands and through its window."""
    program = Program(["wine", *command], scratch)
    main_job.by_commands(program, descriptor)
    call("wineserver", "--wait")  # Wine keeps the screen that it started with, which was none.
    program.window = ["wine", *(window or command)]
    main_job.by_window(program)


def check_installer(wine, scratch, descriptor):
    """Build the installer, install, do the main job, uninstall, and look for the catalogue."""
    source = install_wheel(wine, scratch)
    wine.run("-m", "PyInstaller", "--log-level", "ERROR", "packaging/desktop-cbir.spec", cwd=source)
    call(sys.executable, source / "packaging" / "installer.py", "windows")
    [setup], user = source.glob("dist/*.exe"), wine.folder / "prefix" / "drive_c" / "users"
    call("wine", setup, "/S")
    [program] = user.glob("*/AppData/Local/Programs/Desktop CBIR/desktop-cbir.exe")
    require(any(user.rglob("Desktop CBIR.lnk")), "The Start menu has no entry.")
    do_main_job([program], scratch, descriptor, [program.with_stem("Desktop CBIR")])
    call("wineserver", "--wait")
    tag = "wine", program, "tag", "photos", "--add", "Kept", "red/0.bmp"
    subprocess.run(tag, cwd=scratch, check=True, **PIPES)
    [catalogue] = user.glob("*/AppData/Local/desktop-cbir/catalogue.sqlite")
    before = catalogue.read_bytes()
    call("wine", program.with_name("uninstall.exe"), "/S")
    main_job.wait_for(lambda: not program.parent.exists(), "the program to be removed")
    require(not any(user.rglob("Desktop CBIR.lnk")), "The Start menu still has its entry.")
    require(catalogue.read_bytes() == before, "Uninstalling changed the catalogue.")


def main():
    """Run one check, and return 1 if it failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["test", "job", "installer"])
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "cbir-wine"))
    parser.add_argument("--descriptor", default="classic", help="a neural one is downloaded")
    arguments, for_pytest = parser.parse_known_args()
    scratch = Path(tempfile.mkdtemp(prefix="desktop-cbir-wine-"))
    try:
        wine = Wine(arguments.folder.resolve())
        if arguments.check == "test":
            wine.run("-m", "pytest", *for_pytest, cwd=install_wheel(wine, scratch))
        elif arguments.check == "job":
            install_wheel(wine, scratch)
            do_main_job([wine.python, "-m", "desktop_cbir"], scratch, arguments.descriptor)
        else:
            check_installer(wine, scratch, arguments.descriptor)
    except Failed as failure:
        print(f"{arguments.check}: FAILED, and kept in {scratch}. {failure}")
        return 1
    shutil.rmtree(scratch, ignore_errors=True)
    print(f"{arguments.check}: ok")
    return 0


if __name__ == "__main__":
    sys.exit(main())
