"""Moving many identical copies to the trash at once, after a preview."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from desktop_cbir.base.text import counted, readable
from desktop_cbir.gui import facts
from desktop_cbir.gui.dialogs.prompts import Dialog, show_list
from desktop_cbir.gui.state.folder import Urgency
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import label, named, tooltip
from desktop_cbir.library.copies import Identical, Trashed

# Only what is listed can go, so a larger number takes several rounds.
_MOST_LISTED = 5000


class IdenticalDialog(Dialog):
    """Copies within one added folder start ticked. Any other stays unless the user ticks it."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Identical Copies", "Move to trash")
        self._owner, self._session = parent, session
        self._found: list[Identical] = []
        self._ticked: set[int] = set()
        self.intro, self.total = label("Looking for identical copies…", wrap=True), label()
        self.table = named(QTreeWidget(), "Identical copies")
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setHeaderLabels(["Goes to the trash", "Stays", "Note"])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.itemChanged.connect(self._follow_tick)
        self.go.setEnabled(False)
        self.go.setDefault(False)  # Enter should not move thousands of files.
        self.go.setAutoDefault(False)
        self.resize(parent.window().size() * 0.8)
        self.present(self.intro, self.table, self.total, grow=self.table)
        self.accepted.connect(self._trash)
        self.finished.connect(lambda: session.learner.cancel("identical"))
        copies = session.library.copies
        session.learner.submit(copies.identical, self._list, "identical", Urgency.REVIEW)

    def _list(self, found: list[Identical]) -> None:
        self._found = found[:_MOST_LISTED]
        paths = self._session.library.names.paths(r.id for each in self._found for r in each[:2])
        items = []
        for place, (spare, keep, elsewhere) in enumerate(self._found):
            note = "In another folder or drive: maybe your backup" * elsewhere
            items.append(
                item := QTreeWidgetItem([readable(paths[spare.id]), readable(paths[keep.id]), note])
            )
            item.setData(0, Qt.ItemDataRole.UserRole, place)
            item.setCheckState(0, Qt.CheckState.Unchecked if elsewhere else Qt.CheckState.Checked)
            for column, photo in enumerate((spare, keep)):
                item.setToolTip(column, tooltip(readable(photo.path)))
        self._ticked = {place for place, each in enumerate(self._found) if not each.elsewhere}
        self.table.addTopLevelItems(items)
        self.table.setColumnHidden(2, not any(each.elsewhere for each in self._found))
        more = f" These are the first of {len(found):,}." * (len(found) > _MOST_LISTED)
        self.intro.setText(
            "Each of these has the very bytes of the photo that stays, and nothing that it lacks. "
            "A ticked one goes to the system’s trash with its stack and sidecars, and leaves its "
            f"tags and marks to the other. Only the trash can bring it back.{more}"
            if found
            else "No photo has an identical copy."
        )
        self._count()

    def _follow_tick(self, item: QTreeWidgetItem) -> None:
        place = item.data(0, Qt.ItemDataRole.UserRole)
        is_ticked = item.checkState(0) == Qt.CheckState.Checked
        (self._ticked.add if is_ticked else self._ticked.discard)(place)
        self._count()

    def _count(self) -> None:
        size = facts.file_size(sum(self._found[place].spare.size for place in self._ticked))
        self.total.setText(
            f"{counted(len(self._ticked), 'photo')} ticked, {size}" * bool(self._found)
        )
        self.go.setEnabled(bool(self._ticked))

    def _trash(self) -> None:
        chosen = [self._found[place] for place in sorted(self._ticked)]
        keepers, session = {spare.id: keep.id for spare, keep, _ in chosen}, self._session
        work = partial(session.library.copies.trash_identical, keepers)
        tell = partial(_tell, self._owner, session, chosen)
        # Going by way of the editor lets tags that are still being saved arrive first.
        session.editor.submit(
            lambda _: None, lambda _: session.exporter.submit(work, tell, "trash")
        )


def _tell(owner: QWidget, session: Session, chosen: list[Identical], done: Trashed) -> None:
    session.look_for_changes()
    summary = f"Moved {counted(len(done.moved), 'photo')} to the trash."
    skipped = [each.spare for each in chosen if each.spare.id in done.skipped]
    if rows := [(readable(photo.path), done.skipped[photo.id]) for photo in skipped]:
        show_list(owner, "Identical Copies", f"{summary} These stayed:", ["File", "Reason"], rows)
    session.noticed.emit(summary)
