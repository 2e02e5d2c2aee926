"""Pictures for other people: numbered JPEGs that hold pixels and a colour profile, and no more."""

import io
import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from desktop_cbir.base.files import require_writable_folder, written_aside
from desktop_cbir.base.processes import Pool
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.files import KnownFile
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import InputError, explained
from desktop_cbir.export.checking import confirm
from desktop_cbir.export.tally import Tally, succeeded
from desktop_cbir.media import formats
from desktop_cbir.records import ExportReport

_QUALITY, _FEWEST_DIGITS, _LONGEST_JPEG = 92, 3, 65_500


class _Job(NamedTuple):
    file: KnownFile
    longest_side: int | None
    target: Path


def write_shared(
    catalogue: Catalogue,
    scope: Scope,
    destination: Path,
    ids: Sequence[int],
    longest_side: int | None,
    dry_run: bool,
    task: Task,
) -> ExportReport:
    """Write the photos in the order given. The numbers go on from any that the folder has."""
    action, tally = f"write to {readable(str(destination))}", Tally(scope)
    with explained(action):
        require_writable_folder(destination)
        number = _last_number(destination)
    stills = []
    for file in catalogue.files.known_files(ids):
        if formats.is_video(file.path):
            tally.skipped[scope.relative(file.path)] = "A video cannot be shared as a JPEG."
        else:
            stills.append(file)
    digits = max(len(str(number + len(stills))), _FEWEST_DIGITS)
    jobs = (
        _Job(file, longest_side, destination / f"{number + place:0{digits}}.jpg")
        for place, file in enumerate(stills, 1)
    )
    with Pool() as pool, closing(pool.map(_shared_jpeg, jobs, task)) as outcomes:
        for job, outcome in task.track("Sharing", outcomes, len(stills)):
            with tally.skipping(job.file.path):
                content = succeeded(outcome)
                if not dry_run:
                    with explained(action):
                        destination.mkdir(parents=True, exist_ok=True)
                        with written_aside(job.target, replace=False) as output:
                            output.write(content)
                tally.written.append(str(job.target))
    return tally.report()


def _last_number(folder: Path) -> int:
    names = os.listdir(folder) if folder.exists() else []
    found = (re.fullmatch(r"([0-9]+)\.jpg", name, re.IGNORECASE) for name in names)
    return max((int(match[1]) for match in found if match), default=0)


def _shared_jpeg(job: _Job) -> bytes:
    """Return a photo as the library shows it. It is built from pixels, so no metadata can leak."""
    from PIL import Image, ImageCms  # Only workers load the decoders.

    from desktop_cbir.media import colour, decode

    confirmed, original = confirm(job.file), formats.Original(job.file.path, job.file.turn)
    # That is the shorter side, which leaves room to reduce the longer one with a sharp filter.
    image = decode.decode(original, job.longest_side or _LONGEST_JPEG).image
    if job.longest_side:
        image.thumbnail((job.longest_side,) * 2, Image.Resampling.LANCZOS, reducing_gap=None)
    if max(image.size) > _LONGEST_JPEG:
        raise InputError(
            f"A JPEG's side is at most {_LONGEST_JPEG:,} pixels. Choose a smaller size."
        )
    if decode.is_adobe_rgb_without_profile(original.path):
        image = colour.from_adobe_rgb(image)
    confirmed.check()
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    bare = Image.frombytes("RGB", image.size, image.tobytes())
    bare.save(buffer := io.BytesIO(), "JPEG", quality=_QUALITY, icc_profile=profile)
    return buffer.getvalue()
