"""The line above the photos: how many they are, and what can be done with them."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop_cbir.base.text import counted
from desktop_cbir.gui.icons import IconButton
from desktop_cbir.gui.views.photo_actions import PhotoActions
from desktop_cbir.gui.widgets import ShortLabel, button, label, row, tooltip
from desktop_cbir.library.listing import Listing

_CLOSER_LOOK_TIP = "The best photos were read again, zoomed in. Order them by what that showed"
# With room for so many characters, the buttons show their names.
_ROOM_FOR_LABELS = 150


def _span(low: int, high: int) -> str:
    return f"{low:,} to {high:,}" if low < high else f"{high:,}"


def _progress(listing: Listing) -> str:
    """Return how far a search has come, in a few words."""
    if listing.notes:
        return " ".join(listing.notes)
    parts = [f"{listing.new_matches:,} new"] if listing.new_matches else []
    if listing.is_exact:
        return "".join(parts)
    if listing.cut == 0:
        if listing.is_filtered:
            return "No match passes the filters above. Clear them, or start over."
        if listing.is_ruled_out:
            return "No photo has all these dates, places and names. Take a chip out."
        return "These are the closest photos. Say yes to any that is right after all."
    parts += ["Done: no more questions"] * listing.is_done
    if (wrong := listing.mistaken) and (wrong.low, wrong.high) == (0, listing.cut):
        parts.append("mark a few, to learn how many are right")
    elif wrong and wrong.high:
        parts.append(f"{_span(wrong.low, wrong.high)} may be wrong")
    if left := listing.remaining:
        verdict = f"about {left.expected:,} more to find" if left.expected else "probably complete"
        parts.append(verdict + f" ({_span(left.low, left.high)})" * bool(left.high))
    return "  ·  ".join(parts)


class Header(QWidget):
    """Its signals ask for what only the whole view can do."""

    similar_wanted = Signal()
    tag_wanted = Signal()
    tag_all_wanted = Signal()
    details_wanted = Signal()
    closer_wanted = Signal()

    def __init__(self, actions: PhotoActions) -> None:
        super().__init__()
        self._listing, self._selected = Listing(), 0
        self.count, self.note = label(style="heading"), ShortLabel(style="quiet")
        self.closer = button("Show closer look", self.closer_wanted.emit, _CLOSER_LOOK_TIP)
        self.tag_all = IconButton("tag", "Tag all…", self.tag_all_wanted.emit, "Ctrl+Shift+K", True)
        self._similar = IconButton(
            "magnifying-glass", "Find similar", self.similar_wanted.emit, "S"
        )
        self._tag = IconButton("tag", "Tag", self.tag_wanted.emit, "Ctrl+K")
        self._compare = IconButton("view-columns", "Compare", actions.compare, "C")
        self._album = IconButton(
            "rectangle-stack", "Add to album…", actions.ask_for_album, "Ctrl+B"
        )
        self._share = IconButton("share", "Share…", actions.ask_to_share, "Ctrl+Shift+S")
        slides = IconButton("play", "Slide show", actions.show_slides, "F11")
        self._export = IconButton("arrow-down-tray", "Export…", actions.ask_to_export, "Ctrl+E")
        self.details = IconButton("information-circle", "Details", self.details_wanted.emit, "I")
        self.details.setCheckable(True)
        self._named = (
            self._similar,
            self._tag,
            self._compare,
            self._album,
            self._share,
            self._export,
        )
        tools = row(self.tag_all, *self._named, slides, self.details)
        tools.setSpacing(0)
        self.setLayout(line := row(self.count, self.note, self.closer, tools, grow=self.note))
        line.setContentsMargins(8, 2, 4, 2)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for each in self.closer, self.tag_all, *self._named[:4]:
            each.hide()

    def show_listing(self, listing: Listing) -> None:
        """Say how many photos are shown, or match."""
        self._listing = listing
        self.show_selection(self._selected)

    def show_selection(self, selected: int) -> None:
        """Offer what can be done with so many selected photos."""
        listing, self._selected = self._listing, selected
        is_ranked = listing.cut is not None and not listing.is_exact
        if listing.cut is None:
            self.count.setText(counted(len(listing.ids), "photo"))
            hint = "Describe what you are after, or select a photo." * bool(len(listing.ids))
            self.note.setText(f"{selected:,} selected" if selected else hint)
        else:
            self.count.setText(
                counted(listing.cut, "match", "matches") if listing.cut else "Nothing found"
            )
            self.note.setText(_progress(listing))
        self.note.setToolTip(self.note.text() and tooltip(self.note.text()))
        self.tag_all.setVisible(bool(listing.cut))
        self._similar.setVisible(bool(selected) and not is_ranked)
        self._tag.setVisible(bool(selected) and listing.cut is None)
        self._compare.setVisible(selected > 1)
        self._album.setVisible(bool(selected or listing.cut))
        self.details.setVisible(not is_ranked)

    def resizeEvent(self, event: QResizeEvent) -> None:
        has_room = self.width() > _ROOM_FOR_LABELS * self.fontMetrics().averageCharWidth()
        for each in self._named:
            each.show_label(has_room)
