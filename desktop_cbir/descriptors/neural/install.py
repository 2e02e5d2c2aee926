"""Fetching and building a model. It is either wholly installed or not at all."""

import errno
import hashlib
import math
import shutil
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.descriptors.neural.models import MODELS, Installed, Model, installed
from desktop_cbir.errors import ModelError, explained, reason


def install(name: str, source: Path | None = None, task: Task = UNWATCHED) -> Installed:
    """Return the model, after building it from `source` or else from a download, if need be."""
    if ready := installed(name):
        return ready
    model = MODELS[name]
    with explained(f"install {name} in {model.folder.parent}"):
        model.folder.parent.mkdir(parents=True, exist_ok=True)
        with _wait_for(FileLock(f"{model.folder}.lock"), task):
            if not installed(name):
                _install(model, source, task)
    if ready := installed(name):
        return ready
    raise ModelError(f"The model was built, but is missing from {model.folder}.")


def _wait_for(lock: FileLock, task: Task) -> AbstractContextManager[object]:
    while True:
        with suppress(Timeout):
            return lock.acquire(timeout=0.2)
        task.report("Waiting for another window's download")


def _install(model: Model, source: Path | None, task: Task) -> None:
    staging = Path(f"{model.folder}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    needed, free = 2 * model.megabytes, shutil.disk_usage(staging.parent).free // 10**6
    if free < needed:
        raise ModelError(
            f"Too little disk space for {model.name}: it needs {needed:,} MB "
            f"in {staging.parent}, where {free:,} MB are free."
        )

    def watch() -> bool:
        with suppress(OSError):  # Files are renamed while they are counted.
            done = sum(path.stat().st_size for path in staging.rglob("*")) // 10**6
            task.report("Downloading (MB)", min(done, model.megabytes), model.megabytes)
        return False

    try:
        (staging / "built").mkdir(parents=True)
        with Pool(1, seconds_per_job=math.inf) as pool:
            if source is None:
                source = staging / "download"
                pool.call(download, (model, source), Task(cancel=watch))
            task.report("Preparing the model for this computer")
            pool.call(_check_and_build, (model, source, staging / "built"), task)
        shutil.rmtree(model.folder, ignore_errors=True)
        (staging / "built").rename(model.folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def download(job: tuple[Model, Path]) -> None:
    """Fetch a model's files into a folder. This is the program's only use of the network."""
    from huggingface_hub import hf_hub_download

    model, folder = job
    for file in model.files:
        try:
            hf_hub_download(model.repository, file, revision=model.revision, local_dir=folder)
        except Exception as error:  # The hub's, its HTTP client's and the disk's errors.
            raise ModelError(_why_not_downloaded(model, error)) from error


def _why_not_downloaded(model: Model, error: BaseException) -> str:
    for each in error, error.__cause__:
        if getattr(each, "errno", None) == errno.ENOSPC:
            return f"Too little disk space for {model.name}: the disk filled during the download."
        if (status := getattr(getattr(each, "response", None), "status_code", 0)) >= 400:
            return f"Cannot download {model.repository}: the hub refused it (HTTP {status})."
    cause = reason(error.__cause__ or error)[:200]
    return f"Cannot download {model.repository}; check the network connection. ({cause})"


def _check_and_build(job: tuple[Model, Path, Path]) -> None:
    from desktop_cbir.descriptors.neural.build import build

    model, source, target = job
    for name, expected in model.files.items():
        with explained(f"read {source / name}"), (source / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise ModelError(f"{name} is corrupt, or is not that of {model.repository}.")
    with explained(f"write the model to {target.parent.parent}"):
        build(model, source, target)
