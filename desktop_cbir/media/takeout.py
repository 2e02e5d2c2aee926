"""The JSON files that Google Takeout puts beside each photo."""

import json
import os
import re
from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from desktop_cbir.base.text import readable
from desktop_cbir.errors import InputError, reason

MAX_JSON_BYTES = 1_000_000
# Takeout cuts a name off here, before it adds a copy's number and ".json".
_LONGEST_STEM = 46
_NAME = re.compile(
    r"(.*?)(?:-(?:edited|bearbeitet|modifié|editado|modificato|bewerkt|effects))?(\(\d+\))?(\.\w+)",
    re.IGNORECASE | re.DOTALL,
)


def json_name(photo: str, present: Container[str]) -> str | None:
    """Return the name of a photo's JSON file, given the folder's own in lower case.

    An edited copy shares its original's, and "a(1).jpg" has "a.jpg(1).json".
    """
    if (parts := _NAME.fullmatch(photo)) is None:
        return None
    stem, number, suffix = parts.groups("")
    for name, copy in (photo, ""), (stem + suffix, number):
        for long in f"{name}.supplemental-metadata", name:
            for spelling in long, long[:_LONGEST_STEM]:
                if (found := f"{spelling}{copy}.json".lower()) in present:
                    return found
    return None


def read_fields(path: str) -> dict[str, list[str]]:
    """Return the fields that `facts` names. Another program's JSON has none."""
    try:
        if os.path.getsize(path) > MAX_JSON_BYTES:
            raise ValueError(f"it is over the limit of {MAX_JSON_BYTES // 10**6} MB")
        content = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        name = readable(os.path.basename(path))
        raise InputError(f"{name} cannot be read: {reason(error)}.") from error
    if not isinstance(content, dict):
        return {}
    fields = {"description": _texts([content], "description")}
    fields["people"] = _texts(content.get("people"), "name")
    for key in "geoData", "geoDataExif":
        for axis in "latitude", "longitude":
            fields[f"{key}.{axis}"] = _texts([content.get(key)], axis)
    for stamp in _texts([content.get("photoTakenTime")], "timestamp"):
        with suppress(ValueError, OverflowError, OSError):
            taken = datetime.fromtimestamp(float(stamp), UTC)
            fields["photoTakenTime"] = [f"{taken:%Y-%m-%dT%H:%M:%S}Z"]
    return fields


def _texts(records: Any, key: str) -> list[str]:
    records = records if isinstance(records, list) else []
    values = (each.get(key) for each in records if isinstance(each, dict))
    return [str(value) for value in values if isinstance(value, str | int | float)]
