"""Choosing what to export, and in which form for which program."""

import re
from collections.abc import Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import cast

from PySide6.QtCore import QStandardPaths
from PySide6.QtGui import QStandardItemModel
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QRadioButton, QWidget

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.tasks import Task
from desktop_cbir.base.text import counted, leaf, readable
from desktop_cbir.gui.dialogs.programs import ProgramsPanel
from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path, confirm, show_list
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, choice, column, label, line_edit, panel, row
from desktop_cbir.library.exporter import Export
from desktop_cbir.library.folders import skipped_rows
from desktop_cbir.records import SHOWN_CONFIDENCE, ExportReport

_SUGGESTIONS = 5
_FORMATS = {
    "share": (
        "Pictures to share",
        "For other people: numbered JPEGs with no position, date, names or keywords. Videos and\n"
        "identical copies of a picture are left out.",
    ),
    "csv": ("A table (CSV)", "For spreadsheets. It can be imported back."),
    "json": ("JSON", "For scripts."),
    "xmp": (
        "Sidecar files (XMP) beside the photos",
        "For digiKam, darktable and Immich, and for RAW files in Lightroom.",
    ),
    "copies": (
        "Copies with the keywords inside",
        "For your own use in any program. They keep the position, names and all other metadata.",
    ),
    "embed": (
        "Keywords inside the original files",
        "For JPEG, TIFF and DNG in Lightroom. This alone changes your photo files.",
    ),
}
_INTO_FOLDER = "share", "copies"
_SIZES = {
    "1024": "At most 1,024 pixels long",
    "2048": "At most 2,048 pixels long",
    "4096": "At most 4,096 pixels long",
    "": "At their full size",
}
_NAMINGS = {
    "auto": "Name new sidecars to suit these programs",
    "short": "Name them photo.xmp (Lightroom)",
    "long": "Name them photo.ext.xmp (darktable, digiKam)",
}


def _file_name(text: str) -> str:
    return " ".join(re.findall(r"\w+", text))[:40]


def _unused_name(name: str, ending: str) -> Path:
    documents = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    )
    home = documents if documents.is_dir() else Path.home()
    names = (home / f"{name}{f'-{n}' if n > 1 else ''}{ending}" for n in count(1))
    return next(path for path in names if not path.exists())


class ExportDialog(Dialog):
    """`scopes` maps what can be exported, in words, to its photos; None is all tagged photos.

    It offers every format, or `only` one.
    """

    def __init__(
        self, parent: QWidget, session: Session, scopes: Mapping[str, Ints | None], only: str | None
    ) -> None:
        super().__init__(parent, *["Share" if only == "share" else "Export"] * 2)
        self._only = only
        self._owner, self._session, self._scopes = parent, session, scopes
        self._last = session.preferences["export"]
        self.scope = choice("Photos to export", {text: text for text in scopes})
        self.formats = {name: QRadioButton(title) for name, (title, _) in _FORMATS.items()}
        self.destination = line_edit("Destination")
        self.naming = choice("Sidecar names", _NAMINGS, session.preferences["naming"])
        self.longest_side = choice("Size", _SIZES, self._last.get("size", "2048"))
        self.suggestions = QCheckBox("Include suggested tags, listed apart")
        self.dry_run = QCheckBox("Only list what would be written")
        self._place = panel(row(label("To"), self.destination, button("Choose…", self._choose)))
        options, group = column(gap=2), QButtonGroup(self)
        for name, option in self.formats.items():
            hint = label(_FORMATS[name][1], "quiet")
            hint.setContentsMargins(0, 0, 0, 6)
            options.addWidget(option)
            options.addWidget(hint)
            group.addButton(option)
            option.setHidden(only is not None)
            hint.setHidden(only not in (None, name))
            hint.setIndent(0 if only else 23)
        group.buttonToggled.connect(self._follow_format)
        self.programs = ProgramsPanel(session)
        rest = (
            self._place,
            self.longest_side,
            self.programs,
            self.naming,
            self.suggestions,
            self.dry_run,
        )
        self.present(self.scope, options, *rest, None, opens=False)
        self.suggestions.setChecked(self._last.get("suggestions", False))
        self.formats[only or self._last.get("format", "csv")].setChecked(True)
        self.open()
        self.accepted.connect(self._check)

    @property
    def _format(self) -> str:
        return next(name for name, option in self.formats.items() if option.isChecked())

    def _follow_format(self) -> None:
        is_table = self._format in ("csv", "json")
        self._place.setVisible(is_table or self._format in _INTO_FOLDER)
        self.longest_side.setVisible(self._format == "share")
        self._offer_all_tagged(self._format != "share")
        self.naming.setVisible(self._format == "xmp")
        self.programs.setVisible(self._format in ("xmp", "embed"))
        self.suggestions.setVisible(is_table)
        self.dry_run.setVisible(not (is_table or self._only))
        tags = self._session.browser.how.where.tags
        name = _file_name(leaf(tags[0])) if len(tags) == 1 else ""
        name = "photos" if is_table else name or "Exported photos"
        unused = _unused_name(name, f".{self._format}" if is_table else "")
        self.destination.setText(self._last.get(f"{self._format} to") or str(unused))

    def _offer_all_tagged(self, offered: bool) -> None:
        """Sharing takes only photos that the user has picked, and starts with the fewest."""
        sizes = {
            place: len(ids) for place, ids in enumerate(self._scopes.values()) if ids is not None
        }
        model = cast(QStandardItemModel, self.scope.model())
        for place in set(range(self.scope.count())) - sizes.keys():
            model.item(place).setEnabled(offered)
            if not offered and sizes and place == self.scope.currentIndex():
                self.scope.setCurrentIndex(min(sizes, key=sizes.__getitem__))

    def _choose(self) -> None:
        kind, pattern = (
            ("folder", "") if self._format in _INTO_FOLDER else ("save", f"*.{self._format}")
        )
        choose_path(self, "Export to", kind, lambda to: self.destination.setText(str(to)), pattern)

    def _check(self) -> None:
        is_table = self._format in ("csv", "json")
        to = Path.home() / Path(self.destination.text().strip()).expanduser()
        size = self.longest_side.currentData()
        how = Export(
            self._format,
            to if is_table or self._format in _INTO_FOLDER else None,
            self.naming.currentData(),
            dry_run=self.dry_run.isChecked() and not is_table,
            suggestions=_SUGGESTIONS * (is_table and self.suggestions.isChecked()),
            threshold=SHOWN_CONFIDENCE,
            tagger=self._session.tagging.tagger,
            longest_side=int(size) if size and self._format == "share" else None,
        )
        chosen = {"suggestions": self.suggestions.isChecked(), "size": size}
        chosen |= {} if self._only else {"format": self._format}
        if self._format == "xmp" and not how.dry_run:
            self._session.preferences["uses_sidecars"] = True
        # Pictures for one person must not join those that were shared with another.
        is_remembered = how.destination and self._format != "share"
        chosen |= {f"{self._format} to": str(to)} if is_remembered else {}
        self._session.preferences["export"] = self._last | chosen
        self._session.preferences["naming"] = how.naming
        start = partial(
            _start, self._owner, self._session, how, self._scopes[self.scope.currentData()]
        )
        if self._format == "embed" and not self.dry_run.isChecked():
            text = (
                "Write keywords into your original files? Pixels are not encoded again, and a "
                "file is skipped if anything but its keywords would change."
            )
            confirm(self._owner, "Change Originals", text, "Change originals", start)
        elif is_table and to.is_file():
            confirm(self._owner, "Replace File", f"Replace {readable(str(to))}?", "Replace", start)
        else:
            start()


def _summary(how: Export, report: ExportReport) -> str:
    """Count the photos' own files throughout, so that the numbers add up."""
    place = f" to {readable(str(how.destination))}" if how.destination else ""
    if how.format in ("csv", "json"):
        return f"Exported {counted(report.covered, 'file')}{place}."
    outcomes = {
        "to be written" if how.dry_run else "written": report.covered
        - report.unchanged
        - len(report.skipped),
        "already up to date": report.unchanged,
        "skipped": len(report.skipped),
    }
    parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items() if count)
    kind = {
        "xmp": "Sidecars for",
        "embed": "Keywords in",
        "share": "Pictures of",
    }.get(how.format, "Copies of")
    return f"{kind} {counted(report.covered, 'file')}{place}: {parts or 'nothing to do'}."


def _start(owner: QWidget, session: Session, how: Export, ids: Ints | None) -> None:
    """Run an export, which outlives the dialog."""

    def submit(_: None) -> None:
        session.exporter.submit(export, tell, "export")

    def export(task: Task) -> ExportReport:
        is_shared = how.format == "share" and ids is not None
        photos = session.library.browser.distinct(cast(Ints, ids)) if is_shared else ids
        return session.library.exporter.run(how, photos, task)

    def tell(report: ExportReport) -> None:
        session.sidecars.refresh()
        summary = _summary(how, report)
        rows = skipped_rows(report.skipped)
        rows += [(readable(path), "Would be written") for path in report.written * how.dry_run]
        if rows:
            show_list(
                owner,
                "Share" if how.format == "share" else "Export",
                summary,
                ["File", "Outcome"],
                rows,
            )
        session.noticed.emit(summary)

    # Going by way of the editor lets tags that are still being saved arrive first.
    session.editor.submit(lambda _: None, submit)
