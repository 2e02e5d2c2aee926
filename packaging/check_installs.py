"""Install the working tree in each way, in clean environments, and run the main job in each.

`oldest` instead runs the tests on the lowest versions that pyproject.toml allows. This needs git
and uv, and on Linux, where it also drives the window, Xvfb and xdotool.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import main_job
from main_job import Failed, require

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def call(*command, **options):
    """Run a command that must succeed."""
    require(subprocess.call(command, **options) == 0, f"Failed: {' '.join(map(str, command))}")


def snapshot(source):
    """Return a new repository with one commit: every file here that git does not ignore."""
    call("git", "init", "--quiet", source)
    call("git", "--git-dir", source / ".git", "--work-tree", ROOT, "add", "--all", cwd=ROOT)
    author = "-c", "user.name=check", "-c", "user.email=", "-c", "commit.gpgsign=false"
    call("git", *author, "commit", "--quiet", "--message", "Snapshot", cwd=source)
    call("git", "restore", ".", cwd=source)
    return source


def install(scratch, *requirements):
    """Make a new environment that holds these, and return the folder of its programs."""
    environment = scratch / "environment"
    call("uv", "venv", "--quiet", "--python", sys.executable, environment)
    call("uv", "pip", "install", "--quiet", "--python", environment, *requirements, cwd=scratch)
    return environment / SCRIPTS


def built(kind, source, scratch):
    """Return a new wheel or source distribution."""
    call("uv", "build", "--quiet", f"--{kind}", "--out-dir", scratch / "dist", source)
    return next((scratch / "dist").glob("desktop_cbir-*"))


def bundled(source, scratch):
    """Return the folder of a new bundle, after removing the environment that made it."""
    programs = install(scratch, f"{source}[bundle]")
    recipe = source / "packaging" / "desktop-cbir.spec"
    call(programs / "pyinstaller", "--log-level", "WARN", recipe, cwd=scratch)
    shutil.rmtree(programs.parent)
    return scratch / "dist" / "desktop-cbir"


def unpacked(source, scratch):
    """Return the folder of programs in a new Debian package, unpacked as `dpkg` would."""
    bundled(source, scratch).parent.rename(source / "dist")
    call(sys.executable, source / "packaging" / "installer.py", "linux")
    call("dpkg-deb", "--extract", *source.glob("dist/*.deb"), scratch / "root")
    return (scratch / "root" / "usr" / "bin" / "desktop-cbir").resolve().parent


def check_wheels():
    """Raise `Failed` unless every dependency has a wheel for Windows and for Apple silicon."""
    for system in "x86_64-pc-windows-msvc", "aarch64-apple-darwin":
        call(
            *("uv", "pip", "compile", "--quiet", ROOT / "pyproject.toml", "--only-binary", ":all:"),
            *("--python-platform", system, "--python-version", "3.11"),
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
            stdout=subprocess.DEVNULL,
        )


WAYS = {
    "wheel": lambda source, scratch: install(scratch, built("wheel", source, scratch)),
    "sdist": lambda source, scratch: install(scratch, built("sdist", source, scratch)),
    "git": lambda source, scratch: install(scratch, f"git+{source.as_uri()}"),
    "bundle": bundled,
}
ON_REQUEST = "deb", "wheels", "oldest"


def check(way, scratch, descriptor):
    """Install in one way, and raise `Failed` unless the program works."""
    if way == "wheels":
        check_wheels()
        return
    source = snapshot(scratch / "source")
    if way == "oldest":
        lowest = "--resolution", "lowest-direct", "--editable", f"{source}[test]"
        call(install(scratch, *lowest) / "python", "-m", "pytest", "-q", cwd=source)
        return
    programs = WAYS.get(way, unpacked)(source, scratch)
    shipped = {path.name for path in (source / "resources").iterdir()}
    source.rename(scratch / "moved")  # Nothing installed may lean on it.
    present = {path.name for path in programs.parent.rglob("desktop_cbir/resources/*")}
    require(shipped <= present, f"These resources are missing: {sorted(shipped - present)}")
    program = main_job.Program([shutil.which("desktop-cbir", path=programs)], scratch)
    main_job.by_commands(program, descriptor)
    if sys.platform == "linux":
        main_job.by_window(program)


def main():
    """Run the checks that were asked for, and return 1 if any failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "ways", nargs="*", help=f"any of {', '.join(WAYS)} (the default), {', '.join(ON_REQUEST)}"
    )
    parser.add_argument("--descriptor", default="classic", help="a neural one is downloaded anew")
    arguments, status = parser.parse_args(), 0
    if unknown := set(arguments.ways) - {*WAYS, *ON_REQUEST}:
        parser.error(f"unknown way: {', '.join(sorted(unknown))}")
    if not shutil.which("uv"):
        parser.error("uv is missing; install it with: pip install uv")
    for way in arguments.ways or WAYS:
        scratch = Path(tempfile.mkdtemp(prefix=f"desktop-cbir-{way}-"))
        try:
            check(way, scratch, arguments.descriptor)
        except Failed as failure:
            print(f"{way}: FAILED, and kept in {scratch}. {failure}", flush=True)
            status = 1
        else:
            print(f"{way}: ok", flush=True)
            shutil.rmtree(scratch, ignore_errors=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
