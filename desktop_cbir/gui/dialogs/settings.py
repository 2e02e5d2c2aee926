"""Settings: the look, the models, the methods and the disk."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path, confirm
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.theme import THEMES, apply_theme
from desktop_cbir.gui.widgets import button, choice, label, row
from desktop_cbir.records import DESCRIPTORS

METHOD_NAMES = {
    "plfsvm": "Pseudo-label fuzzy SVM (recommended)",
    "plfsvm-paper": "Pseudo-label fuzzy SVM, as published",
    "svm": "Active SVM",
    "rocchio": "Rocchio",
}
RECOMMENDED = DESCRIPTORS[0]
_TAGGERS = {"auto": "Automatic (recommended)", "regions": "Regions (Tian’s Bayesian model)"}


def ask_for_model(parent: QWidget, session: Session, name: str) -> None:
    """Switch to a descriptor. One that must be downloaded is fetched only on a yes."""
    profile = session.library.descriptors.profiles()[name]
    if (model := profile.download) is None or session.library.descriptors.is_on_disk(name):
        session.indexing.switch(name)
        return
    gains = "search by words, suggested tags from the start, and " * bool(profile.text)
    finds = " It also finds small things in busy scenes, and shows where." * profile.has_parts

    def use_folder(source: Path) -> None:
        session.indexing.switch(name, source)
        dialog.reject()

    dialog = Dialog(parent, "Download a Model", f"Download {model.megabytes:,} MB")
    dialog.accepted.connect(lambda: session.indexing.switch(name))
    title = f"The folder with {' and '.join(model.files)}"
    own = button("I have the files…", lambda: choose_path(dialog, title, "folder", use_folder))
    dialog.buttons.addButton(own, dialog.buttons.ButtonRole.ActionRole)
    text = (
        f"This model recognises what is in a photo. It brings {gains}much better matches."
        f"{finds}\n\n"
        f"It is fetched once from huggingface.co ({model.repository}) and then runs on this "
        "computer. Your photos are never sent anywhere, and you can keep working meanwhile."
    )
    dialog.present(label(text, wrap=True))


class SettingsDialog(Dialog):
    """Each choice takes effect at once."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Settings")
        self._session, preferences = session, session.preferences
        self.theme = choice("Theme", THEMES, preferences["theme"])
        titles = {name: each.title for name, each in session.library.descriptors.profiles().items()}
        titles[RECOMMENDED] += " (recommended)"
        self.descriptor = choice("Descriptor", titles, session.indexing.chosen.name)
        self.method = choice("Feedback method", METHOD_NAMES, session.finder.query.method)
        self.tagger = choice("Tagger", _TAGGERS, preferences["tagger"])
        self.largest = QCheckBox("One word for each of the five largest regions")
        self.largest.setChecked(preferences["largest_regions"])
        self.largest.setEnabled(preferences["tagger"] == "regions")
        self.largest.toggled.connect(self._change_tagger)
        self.writing = QCheckBox("Read signs, receipts and screenshots, after indexing")
        self.writing.setChecked(preferences["writing"])
        self.writing.toggled.connect(self._change_writing)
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
        form.addRow("Writing", self.writing)
        form.addRow(label("Advanced", "heading"))
        form.addRow("Descriptor", self.descriptor)
        form.addRow("Feedback method", self.method)
        form.addRow("Tagger", self.tagger)
        form.addRow("", self.largest)
        form.addRow(label("Disk", "heading"))
        form.addRow("In use", self.disk)
        form.addRow("", clear)
        session.noticed.connect(self._measure)
        self.finished.connect(self._stop_measuring)
        self.present(form)
        self._measure()

    def _change_theme(self) -> None:
        self._session.preferences["theme"] = self.theme.currentData()
        apply_theme(self.theme.currentData())

    def _change_writing(self, wanted: bool) -> None:
        self._session.preferences["writing"] = wanted
        self._session.indexing.read_writing()

    def _change_descriptor(self) -> None:
        name = self.descriptor.currentData()
        self._show_descriptor()
        ask_for_model(self, self._session, name)

    def _show_descriptor(self) -> None:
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
