"""Asking for a table to import, and for the place of a backup."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.dialogs.prompts import choose_path, show_list
from desktop_cbir.gui.state.session import Session
from desktop_cbir.records import Backup, ImportReport


def ask_to_import(parent: QWidget, session: Session) -> None:
    """Ask for a table of tags, and say what came of it."""

    def tell(report: ImportReport) -> None:
        summary = f"Imported tags for {counted(report.photos, 'photo')}."
        session.noticed.emit(summary)
        if report.unknown:
            text = f"{summary} These paths are not in this folder, and were left out."
            show_list(
                parent, "Import Tags", text, ["Path"], ([readable(p)] for p in report.unknown)
            )

    pattern = "Tables (*.csv *.tsv *.txt);;All files (*)"
    choose_path(
        parent, "Import Tags", "open", lambda to: session.tagging.import_table(to, tell), pattern
    )


def ask_to_back_up(parent: QWidget, session: Session) -> None:
    """Ask where to put a copy of the catalogue."""

    def tell(backup: Backup) -> None:
        session.noticed.emit(f"Backed up to {readable(backup.path)}.")

    def back_up(file: Path) -> None:
        session.editor.submit(lambda _: session.library.backup(file), tell)

    choose_path(parent, "Back Up To", "save", back_up, "Catalogue (*.sqlite)")
