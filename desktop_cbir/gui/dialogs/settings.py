"""Settings: the look, the models, the methods and the disk."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from desktop_cbir.gui.dialogs.models import (
    ask_for_faces,
    ask_for_model,
    ask_for_recommended,
    ask_to_rebuild,
    rebuildable,
)
from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path, confirm
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.theme import THEMES, apply_theme
from desktop_cbir.gui.widgets import button, choice, label, row
from desktop_cbir.records import DESCRIPTORS, RECOMMENDED

METHOD_NAMES = {
    "plfsvm": "Pseudo-label fuzzy SVM (recommended)",
    "plfsvm-paper": "Pseudo-label fuzzy SVM, as published",
    "svm": "Active SVM",
    "rocchio": "Rocchio",
}
_TAGGERS = {"auto": "Automatic (recommended)", "regions": "Regions (Tian’s Bayesian model)"}


class SettingsDialog(Dialog):
    """Each choice takes effect at once."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Settings")
        self._session, preferences = session, session.preferences
        self.theme = choice("Theme", THEMES, preferences["theme"])
        titles = {name: session.library.descriptors.profiles()[name].title for name in DESCRIPTORS}
        titles[RECOMMENDED[0]] += " (recommended)"
        self.descriptor = choice("Descriptor", titles, session.indexing.chosen.name)
        self.rebuild = button("Build again…", lambda: ask_to_rebuild(self, session))
        self.method = choice("Feedback method", METHOD_NAMES, session.finder.query.method)
        self.tagger = choice("Tagger", _TAGGERS, preferences["tagger"])
        self.largest = QCheckBox("One word for each of the five largest regions")
        self.largest.setChecked(preferences["largest_regions"])
        self.largest.setEnabled(preferences["tagger"] == "regions")
        self.largest.toggled.connect(self._change_tagger)
        self.writing = QCheckBox("Read signs, receipts and screenshots, after indexing")
        self.writing.setChecked(preferences["writing"])
        self.writing.toggled.connect(self._change_writing)
        self.closer = QCheckBox("Read the best results again, zoomed in, while I am idle")
        self.closer.setChecked(preferences["look_closer"])
        self.closer.toggled.connect(partial(preferences.__setitem__, "look_closer"))
        self.faces = QCheckBox("Find the faces in this folder, so that I can name people")
        self.faces.clicked.connect(self._change_faces)
        self.sidecars = QCheckBox("Write them after each change to the tags")
        self.sidecars.setChecked(session.sidecars.automatic)
        self.sidecars.toggled.connect(session.sidecars.automate)
        self.disk = label("Measuring…", "quiet")
        self.theme.currentIndexChanged.connect(self._change_theme)
        self.descriptor.activated.connect(self._change_descriptor)
        self.method.currentIndexChanged.connect(self._change_method)
        self.tagger.currentIndexChanged.connect(self._change_tagger)
        session.indexing.descriptor_changed.connect(self._show_descriptor)
        use_list = session.tagging.use_keyword_list
        words = row(
            button(
                "Load my keyword list…", lambda: choose_path(self, "Keyword List", "open", use_list)
            ),
            button("Use the built-in words", lambda: use_list(None)),
        )
        clear = row(
            button("Clear this folder’s cache", lambda: self._ask_to_clear(everything=False)),
            button("Clear all caches", lambda: self._ask_to_clear(everything=True)),
        )
        form = QFormLayout(verticalSpacing=10, horizontalSpacing=16)
        form.addRow("Theme", self.theme)
        form.addRow("Suggest from", words)
        form.addRow("Sidecars", self.sidecars)
        form.addRow("Faces", self.faces)
        form.addRow("Writing", self.writing)
        form.addRow("Closer look", self.closer)
        form.addRow(label("Advanced", "heading"))
        form.addRow("Descriptor", row(self.descriptor, self.rebuild))
        form.addRow("Feedback method", self.method)
        form.addRow("Tagger", self.tagger)
        form.addRow("", self.largest)
        form.addRow(label("Disk", "heading"))
        form.addRow("In use", self.disk)
        form.addRow("", clear)
        session.noticed.connect(self._measure)
        self.finished.connect(self._stop_measuring)
        self._show_descriptor()
        self.present(form)
        self._measure()

    def _change_theme(self) -> None:
        self._session.preferences["theme"] = self.theme.currentData()
        apply_theme(self.theme.currentData())

    def _change_writing(self, wanted: bool) -> None:
        self._session.preferences["writing"] = wanted
        self._session.indexing.read_writing()

    def _change_faces(self, wanted: bool) -> None:
        def remove() -> None:
            session.finder.let_go()
            session.indexing.remove_faces()

        session = self._session
        self._show_descriptor()
        if wanted:
            ask_for_faces(self, session)
        else:
            text = "Delete all that was computed from faces? The names that you gave stay."
            confirm(self, "Turn Faces Off", text, "Delete", remove)

    def _change_descriptor(self) -> None:
        name = self.descriptor.currentData()
        self._show_descriptor()
        if name == RECOMMENDED[0]:
            ask_for_recommended(self, self._session)
        else:
            ask_for_model(self, self._session, name)

    def _show_descriptor(self) -> None:
        self.rebuild.setEnabled(bool(rebuildable(self._session)))
        self.faces.setChecked(self._session.indexing.has_faces)
        self.descriptor.setCurrentIndex(
            self.descriptor.findData(self._session.indexing.chosen.name)
        )

    def _change_method(self) -> None:
        self._session.preferences["method"] = self.method.currentData()
        self._session.finder.use_method(self.method.currentData())

    def _change_tagger(self) -> None:
        self.largest.setEnabled(self.tagger.currentData() == "regions")
        self._session.tagging.choose_tagger(self.tagger.currentData(), self.largest.isChecked())

    def _measure(self) -> None:
        def show(use: dict[str, int]) -> None:
            self.disk.setText(
                "\n".join(f"{what}: {size / 1e6:,.1f} MB" for what, size in use.items())
            )

        self._session.editor.submit(lambda _: self._session.library.disk_use(), show, "disk")

    def _stop_measuring(self) -> None:
        self._session.noticed.disconnect(self._measure)
        self._session.editor.cancel("disk")

    def _ask_to_clear(self, everything: bool) -> None:
        def clear() -> None:
            session.indexing.pause()
            session.finder.let_go()
            session.indexer.submit(lambda _: session.library.clear_cache(everything), cleared)

        def cleared(_: None) -> None:
            session.noticed.emit("The cache is cleared. Resume indexing to rebuild it.")

        session = self._session
        text = (
            "Thumbnails and indexes will be deleted, and rebuilt when needed. Tags and marks stay."
        )
        confirm(self, "Clear Cache", text, "Clear", clear)
