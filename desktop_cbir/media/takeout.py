"""The JSON files that Google Takeout puts beside each photo, and its names for edits."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from desktop_cbir.base.files import read_small
from desktop_cbir.base.text import folded, readable
from desktop_cbir.errors import InputError, reason

MAX_JSON_BYTES = 1_000_000
# What follows a hyphen in the name of an edited copy, in the account's language, or of an effect.
EDITS = (
    "edited|bearbeitet|modifié|editado|editada|ha editado|editat|modificato|bewerkt|edytowane"
    "|redigerad|redigeret|redigert|muokattu|upraveno|upravené|szerkesztve|düzenlendi|изменено"
    "|змінено|編集済み|수정됨|已修改|已編輯|effects|smile|mix"
)
# Takeout cuts a name off here, before it adds a copy's number and ".json".
_LONGEST_STEM, _MOST_ALIKE = 46, 20
_NAME = re.compile(rf"(.*?)(?:-(?:{EDITS}))*(\(\d+\))?(\.\w+)", re.DOTALL)


def json_name(folder: str, photo: str, present: Mapping[str, str]) -> str | None:
    """Return the name of a photo's JSON file, given those `present` by their folded form.

    An edited copy shares its original's, and "a(1).jpg" has "a.jpg(1).json". A shortened name may
    fit several photos, so there the file's `title` decides.
    """
    if whole := next(filter(None, map(present.get, _whole_names(photo))), None):
        return whole
    untitled = None
    for name in filter(None, map(present.get, dict.fromkeys(_shortened_names(photo)))):
        with suppress(InputError):
            titles = _texts([content := _load(os.path.join(folder, name))], "title")
            if any(_is_of(title, photo) for title in titles):
                return name
            untitled = untitled or (name if "photoTakenTime" in content and not titles else None)
    return untitled


def read_fields(path: str) -> dict[str, list[str]]:
    """Return the fields that `facts` names. Another program's JSON has none."""
    content = _load(path)
    fields = {"description": _texts([content], "description")}
    fields["people"] = _texts(content.get("people"), "name")
    for key in "geoData", "geoDataExif":
        for axis in "latitude", "longitude":
            fields[f"{key}.{axis}"] = _texts([content.get(key)], axis)
    for key in "photoTakenTime", "creationTime":
        for stamp in _texts([content.get(key)], "timestamp"):
            with suppress(ValueError, OverflowError, OSError):
                fields[key] = [f"{datetime.fromtimestamp(float(stamp), UTC):%Y-%m-%dT%H:%M:%S}Z"]
    return fields


def _originals(photo: str) -> list[tuple[str, str]]:
    """Return the names that a photo may have had in Google Photos, each with a copy's number."""
    parts = _NAME.fullmatch(photo := folded(photo))
    return [(photo, "")] + ([(parts[1] + parts[3], parts[2] or "")] if parts else [])


def _whole_names(photo: str) -> Iterator[str]:
    for name, copy in _originals(photo):
        for long in f"{name}.supplemental-metadata", name:
            yield f"{long}{copy}.json"
            if len(name) <= _LONGEST_STEM:
                yield f"{long[:_LONGEST_STEM]}{copy}.json"


def _shortened_names(photo: str) -> Iterator[str]:
    for name, copy in _originals(photo):
        yield f"{name.rpartition('.')[0]}{copy}.json"
        if len(name) > _LONGEST_STEM:
            numbers = copy, "", *(f"({number})" for number in range(1, _MOST_ALIKE))
            yield from (f"{name[:_LONGEST_STEM]}{number}.json" for number in numbers)


def _is_of(title: str, photo: str) -> bool:
    """Return whether a title is a photo's name, which may have been cut off before its ending."""
    stem, dot, ending = folded(title).rpartition(".")
    return any(
        name in (folded(title), stem[: _LONGEST_STEM + 1] + dot + ending)
        or (not dot and name.rpartition(".")[0] == ending)
        for name, _ in _originals(photo)
    )


def _load(path: str) -> dict[str, Any]:
    """Return a JSON file's object. Another program's may hold something else."""
    try:
        content = json.loads(read_small(path, MAX_JSON_BYTES))
    except (OSError, InputError, ValueError, RecursionError) as error:
        name = readable(os.path.basename(path))
        raise InputError(f"{name} cannot be read: {reason(error)}.") from error
    return content if isinstance(content, dict) else {}


def _texts(records: Any, key: str) -> list[str]:
    records = records if isinstance(records, list) else []
    values = (each.get(key) for each in records if isinstance(each, dict))
    return [str(value) for value in values if isinstance(value, str | int | float)]
