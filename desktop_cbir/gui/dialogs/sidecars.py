"""Bringing the sidecars up to date, once or from now on."""

from PySide6.QtWidgets import QCheckBox, QWidget

from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui.dialogs.programs import ProgramsPanel
from desktop_cbir.gui.dialogs.prompts import Dialog
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import label

_MOST_REASONS = 3


def ask_about_sidecars(parent: QWidget, session: Session) -> None:
    """Say how many are out of date, and offer to write them."""
    sidecars, dialog = session.sidecars, Dialog(parent, "Sidecars", "Write sidecars")
    text = (
        "Sidecars are small XMP files beside your photos, from which other programs read your "
        f"tags and stars. They are out of date for {counted(len(sidecars.stale), 'file')}. "
        "Writing them changes no photo."
    )
    reasons = [f"{readable(path)}: {why}" for path, why in sidecars.skipped.items()][:_MOST_REASONS]
    trouble = [label("\n".join(["Last time, some were skipped:", *reasons]), "quiet", wrap=True)]
    always = QCheckBox("&From now on, write them after each change")
    always.setChecked(sidecars.automatic)
    dialog.accepted.connect(lambda: sidecars.automate(always.isChecked()))
    dialog.accepted.connect(sidecars.write)
    dialog.present(label(text, wrap=True), *trouble * bool(reasons), ProgramsPanel(session), always)
