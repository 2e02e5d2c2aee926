"""What the photos really show, for measuring only. Nothing here reaches a learner."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from desktop_cbir.base.text import readable, tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.export.tables import read_table
from desktop_cbir.workspace import AnyPath, Workspace

_COLUMNS = {"path": ("file", "photo"), "labels": ("label", "tags", "category"), "split": ()}


@dataclass(frozen=True)
class Truth:
    """Each photo's labels and split, by id, in the truth's own order. A split may be "".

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


def read_truth(workspace: Workspace, file: AnyPath | None = None) -> Truth:
    """Read a table of `path,labels,split`: by default truth.csv, else a subfolder is a category."""
    table = workspace.folder / "truth.csv" if file is None else Path(file).expanduser()
    if file is None and not table.exists():
        return _from_subfolders(workspace)
    labels: dict[int, tuple[str, ...]] = {}
    splits, unknown = {}, []
    for row in read_table(table, _COLUMNS, ["split"]):
        if (photo := workspace.find(row["path"])) is None:
            unknown.append(row["path"])
            continue
        words = filter(None, map(tidy_tag, row["labels"].split(";")))
        labels[photo] = tuple(dict.fromkeys([*labels.get(photo, ()), *words]))
        splits[photo] = row.get("split", "").strip().lower()
    if not any(labels.values()):
        raise InputError(
            f"{readable(str(table))} labels no photo of {readable(str(workspace.folder))}. "
            "Its paths must be relative to that folder."
        )
    return Truth(labels, splits, tuple(unknown))


def _from_subfolders(workspace: Workspace) -> Truth:
    ids = workspace.catalogue.photos.ids(workspace.root).tolist()
    paths = workspace.paths(ids)
    labels = {
        photo: (readable(paths[photo].partition("/")[0]),) for photo in ids if "/" in paths[photo]
    }
    if not labels:
        raise InputError(
            f"{readable(str(workspace.folder))} has no truth to measure against. Give it a "
            "truth.csv with the columns path and labels, or one subfolder for each category."
        )
    return Truth(labels, dict.fromkeys(labels, ""))
