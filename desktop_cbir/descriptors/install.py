"""Fetching and building a model. It is either wholly installed or not at all."""

import hashlib
import math
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.descriptors.descriptor import Descriptor, on_disk
from desktop_cbir.descriptors.neural.builds import Build, folder_of, write_manifest
from desktop_cbir.descriptors.profile import Download, profile_of
from desktop_cbir.errors import ModelError, explained


def install(
    name: str, source: Path | None = None, task: Task = UNWATCHED, again: bool = False
) -> Descriptor:
    """Return a model, after building it from `source` or else from a download, if need be.

    With `again`, any build that it has is replaced once the new one is whole.
    """
    profile = profile_of(name)
    folder = folder_of(profile)
    # Other files may make another model of it, so such a one is built from each new source.
    is_replaced = again or (source and profile.download and profile.download.replaceable)
    if profile.download and (is_replaced or not on_disk(name)):
        with explained(f"install {name} in {folder.parent}"):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with _wait_for(FileLock(f"{folder}.lock"), task):
                if is_replaced or not on_disk(name):
                    _install(name, profile.download, folder, source, task)
    if ready := on_disk(name):
        return ready
    raise ModelError(f"The model was built, but is missing from {folder}.")


def _wait_for(lock: FileLock, task: Task) -> AbstractContextManager[object]:
    while True:
        with suppress(Timeout):
            return lock.acquire(timeout=0.2)
        task.report("Waiting for another window's download")


def _install(name: str, model: Download, folder: Path, source: Path | None, task: Task) -> None:
    staging, fetched = Path(f"{folder}.partial"), Path(f"{folder}.download")
    shutil.rmtree(staging, ignore_errors=True)
    needed = 2 * model.megabytes - _bytes_in(fetched) // 10**6
    if (free := shutil.disk_usage(staging.parent).free // 10**6) < needed:
        raise ModelError(
            f"Too little disk space for {name}: it needs {needed:,} MB "
            f"in {staging.parent}, where {free:,} MB are free."
        )

    def watch() -> bool:
        done = min(_bytes_in(fetched) // 10**6, model.megabytes)
        task.report("Downloading (MB)", done, model.megabytes)
        return False

    try:
        staging.mkdir()
        with Pool(1, seconds_per_job=math.inf) as pool:
            if source is None:
                pool.call(_download, (model, fetched), Task(cancel=watch))
            task.report("Preparing the model for this computer")
            try:
                pool.call(_check_and_build, (model, source or fetched, staging), task)
            except ModelError:
                if source is None:
                    shutil.rmtree(fetched, ignore_errors=True)
                raise
        shutil.rmtree(folder, ignore_errors=True)
        staging.rename(folder)
        shutil.rmtree(fetched, ignore_errors=True)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        if not _bytes_in(fetched):
            shutil.rmtree(fetched, ignore_errors=True)


def _bytes_in(folder: Path) -> int:
    with suppress(OSError):  # Files are renamed while they are counted.
        return sum(path.stat().st_size for path in folder.iterdir())
    return 0


def _download(job: tuple[Download, Path]) -> None:
    from desktop_cbir.descriptors.neural.download import download  # Only its worker can connect.

    download(job)


def _check_and_build(job: tuple[Download, Path, Path]) -> None:
    model, source, target = job
    for name, expected in model.files.items():
        if name in model.replaceable and not (source / name).exists():
            continue
        with explained(f"read {source / name}"), (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise ModelError(
                    f"{name} is corrupt, or is not that of {model.repository_of(name)}."
                )
    with explained(f"write the model to {target.parent}"):
        write_manifest(Build(target, *model.build(source, target)))
