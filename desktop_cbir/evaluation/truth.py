"""What the photos really show, for measuring only. Nothing here reaches a learner."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from desktop_cbir.base.text import readable
from desktop_cbir.errors import InputError
from desktop_cbir.export.tables import read_tag_table
from desktop_cbir.library import Library
from desktop_cbir.records import AnyPath

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["test", "testing"], "test"),
}


@dataclass(frozen=True)
class Truth:
    """Each photo's labels and split, by id, in the truth's own order. A split may be any text.

    `unknown` are the paths that the truth names and the library lacks.
    """

    labels: Mapping[int, tuple[str, ...]]
    splits: Mapping[int, str]
    unknown: tuple[str, ...] = ()

    def photos_by_label(self) -> dict[str, list[int]]:
        """Return the ids of the photos that have each label, by label in alphabetical order."""
        photos = defaultdict(list)
        for photo, labels in self.labels.items():
            for label in labels:
                photos[label].append(photo)
        return dict(sorted(photos.items()))


def read_truth(library: Library, file: AnyPath | None = None) -> Truth:
    """Read a table of `path,labels,split`: by default truth.csv, else a subfolder is a category."""
    table = library.names.folder / "truth.csv" if file is None else Path(file).expanduser()
    if file is None and not table.exists():
        return _from_subfolders(library)
    labels: dict[int, tuple[str, ...]] = {}
    splits: dict[int, str] = {}
    unknown = []
    for row in read_tag_table(table):
        split = _SPLITS.get(row.split.lower(), row.split)
        if (photo := library.names.find_in_table(row.path)) is None:
            unknown.append(row.path)
            continue
        labels[photo] = tuple(dict.fromkeys([*labels.get(photo, ()), *row.tags]))
        splits[photo] = split or splits.get(photo, "")
    if not any(labels.values()):
        raise InputError(
            f"{readable(str(table))} labels no photo of {readable(str(library.names.folder))}. "
            "Its paths must be relative to that folder."
        )
    return Truth(labels, splits, tuple(unknown))


def _from_subfolders(library: Library) -> Truth:
    ids = library.browser.files().tolist()
    paths = library.names.paths(ids)
    labels = {
        photo: (readable(paths[photo].partition("/")[0]),) for photo in ids if "/" in paths[photo]
    }
    if not labels:
        raise InputError(
            f"{readable(str(library.names.folder))} has no truth to measure against. Give it a "
            "truth.csv with the columns path and labels, or one subfolder for each category."
        )
    return Truth(labels, dict.fromkeys(labels, ""))
