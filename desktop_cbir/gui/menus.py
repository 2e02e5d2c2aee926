"""The menus, and with them every shortcut."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from desktop_cbir.base.locations import data_folder
from desktop_cbir.base.text import readable
from desktop_cbir.gui import desktop
from desktop_cbir.gui.dialogs.conflicts import ConflictsDialog
from desktop_cbir.gui.dialogs.duplicates import DuplicatesDialog
from desktop_cbir.gui.dialogs.files import ask_to_back_up, ask_to_import
from desktop_cbir.gui.dialogs.identical import IdenticalDialog
from desktop_cbir.gui.dialogs.people import show_people
from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path, show_list
from desktop_cbir.gui.dialogs.settings import SettingsDialog
from desktop_cbir.gui.dialogs.sidecars import ask_about_sidecars
from desktop_cbir.gui.views.folder_view import FolderView
from desktop_cbir.gui.views.results import CAPTIONS, SORTS
from desktop_cbir.gui.widgets import label, literal

Standard = QKeySequence.StandardKey
_GRID_KEYS = [
    ("Arrows", "Move; with Shift, select a run of photos"),
    ("P, X, U", "Mark yes, mark no or clear the mark, then move on"),
    ("0 to 5", "Give stars"),
    ("Enter", "Run the next round; in Review, accept the batch"),
    ("Space", "Enlarge; there, + and − zoom, Ctrl+1 is full size, Shift with an arrow pans"),
    ("Drag", "In the large view, draw a box around a thing; with Shift when zoomed in"),
    (
        "F, N, Delete",
        "In the large view, go to the next face, name it or a box, or say it is not them",
    ),
    ("L", "End the matches after this photo"),
    ("Tab", "Go to the next panel or control"),
]
_SECTION_KEYS = ["Folders", "Tags", "Searches", "Review", "Dates", "Places", "People", "Albums"]
_SECTION_KEYS += ["Stars"]
_COPIES = {"show": "Show All", "collapse": "Collapse Duplicates", "only": "List Only Duplicates"}


def _add(menu: QMenu, text: str, act: Callable[[], object], *keys: str | Standard) -> QAction:
    action = menu.addAction(text)
    standard = (
        QKeySequence.keyBindings(k) if isinstance(k, Standard) else [QKeySequence(k)] for k in keys
    )
    action.setShortcuts(list(dict.fromkeys(key for some in standard for key in some)))
    action.triggered.connect(lambda: act())
    return action


def _grid_only(view: FolderView, action: QAction) -> None:
    """Keep a plain letter's shortcut to the grids: in a list, a letter jumps to a name."""
    action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    for grid in view.grids:
        grid.addAction(action)


def _switch(menu: QMenu, text: str, act: Callable[[bool], object], on: bool = False) -> None:
    action = menu.addAction(text)
    action.setCheckable(True)
    action.setChecked(on)
    action.toggled.connect(act)


def _options(
    menu: QMenu,
    texts: Mapping[str, str],
    current: Callable[[], str],
    choose: Callable[[str], object],
) -> None:
    """Add choices of which one is ticked. Their first letters choose them."""
    group = QActionGroup(menu)
    actions = {
        key: group.addAction(_add(menu, f"&{text}".replace("&By ", "By &"), partial(choose, key)))
        for key, text in texts.items()
    }
    for action in actions.values():
        action.setCheckable(True)
    menu.aboutToShow.connect(lambda: actions[current()].setChecked(True))


class FileActions(NamedTuple):
    """What the main window does for the File menu, and the folders that it opened lately."""

    recent: list[str]
    ask_for_folder: Callable[[], object]
    open_folder: Callable[[str], object]
    open_all: Callable[[], object]
    ask_for_backup: Callable[[], object]


def build_menus(window: QWidget, files: FileActions, view: FolderView | None) -> QMenuBar:
    """Return the menu bar for an open folder, or for none."""
    bar = QMenuBar(window)
    file = bar.addMenu("&File")
    _add(file, "&Open Folder…", files.ask_for_folder, Standard.Open)
    _add(file, "Open All &Folders", files.open_all, "Ctrl+Shift+O")
    recent = file.addMenu("Open &Recent")
    for folder in files.recent:
        _add(recent, literal(readable(folder)), partial(files.open_folder, folder))
    recent.setEnabled(not recent.isEmpty())
    if view:
        _add(file, "A&dd a Folder…", view.sidebar.folders.ask_to_add)
        _add(file, "Re&scan Folder", view.session.indexing.start, Standard.Refresh)
        file.addSeparator()
        _add(file, "&Import Tags…", partial(ask_to_import, view, view.session))
        _add(file, "&Attach Tags Kept Aside…", view.show_missing)
        _add(file, "Dropped Ta&gs…", lambda: ConflictsDialog(view, view.session))
        _add(file, "&Export…", view.photo_actions.ask_to_export, "Ctrl+E")
        _add(file, "S&hare…", view.photo_actions.ask_to_share, "Ctrl+Shift+S")
        _add(
            file, "&Write Sidecars…", lambda: ask_about_sidecars(view, view.session), "Ctrl+Shift+E"
        )
        _add(file, "Save &Plots as a Picture…", view.save_plots)
        _edit_menu(bar.addMenu("&Edit"), view)
        _search_menu(bar.addMenu("&Search"), view)
        _photo_menu(bar.addMenu("&Photo"), view)
        _view_menu(bar.addMenu("&View"), view)
    file.addSeparator()
    if view:
        _add(file, "&Back Up Tags and Searches…", partial(ask_to_back_up, view, view.session))
    _add(file, "Res&tore a Backup…", files.ask_for_backup)
    file.addSeparator()
    _add(file, "&Quit", window.close, Standard.Quit, "Ctrl+Q")
    help_menu = bar.addMenu("&Help")
    _add(help_menu, "&Keys", lambda: _list_keys(window, bar), "?", Standard.HelpContents)
    _add(help_menu, "&About Desktop CBIR", lambda: _about(window))
    for menu in bar.findChildren(QMenu):
        menu.installEventFilter(_OwnKeys(menu))
    return bar


class _OwnKeys(QObject):
    """In an open menu a letter chooses an item, although the grid behind it still has the focus."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
        return False


class _HistoryLabels(QObject):
    """Names what undo and redo would do. As the menu's child, it goes when the menu does."""

    def __init__(self, menu: QMenu, view: FolderView) -> None:
        super().__init__(menu)
        self._history = history = view.session.history
        self._undo = _add(menu, "", history.undo, Standard.Undo)
        self._redo = _add(menu, "", history.redo, Standard.Redo, "Ctrl+Shift+Z")
        history.changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        for action, verb, step in [
            (self._undo, "&Undo", self._history.undo_label),
            (self._redo, "&Redo", self._history.redo_label),
        ]:
            action.setText(f"{verb} {step}" if step else verb)
            action.setIconText(verb.removeprefix("&"))  # The list of keys shows this one.
            action.setEnabled(step is not None)


def _edit_menu(menu: QMenu, view: FolderView) -> None:
    _HistoryLabels(menu, view)
    menu.addSeparator()
    _add(menu, "Select &All", lambda: view.active.select_all(), Standard.SelectAll)
    _add(menu, "Select &None", lambda: view.active.select_none(), "Ctrl+Shift+A")
    _add(menu, "&Paste a Picture to Search For", view.bar.paste, Standard.Paste)
    menu.addSeparator()
    _add(menu, "&Settings…", lambda: SettingsDialog(view, view.session), "Ctrl+,")


def _search_menu(menu: QMenu, view: FolderView) -> None:
    def focus_words() -> None:
        view.bar.box.setFocus()
        view.bar.box.selectAll()

    def ask_for_picture() -> None:
        choose_path(view, "Search for a Picture", "open", lambda to: view.bar.search_file(str(to)))

    finder = view.session.finder
    _add(menu, "By &Words", focus_words, Standard.Find)
    _add(menu, "By a &Picture…", ask_for_picture)
    _add(menu, "&Next Round", view.bar.go, "Ctrl+Return")
    _add(menu, "&Reset the Line", lambda: finder.search.move_line(None))
    _add(menu, "Start &Over", finder.start, Standard.New)
    menu.addSeparator()
    _add(menu, "&Tag All Matches…", view.results.ask_to_tag_all, "Ctrl+Shift+K")
    _add(menu, "&Save Search…", view.sidebar.searches.ask_to_save, Standard.Save)


def _photo_menu(menu: QMenu, view: FolderView) -> None:
    actions = view.photo_actions
    _grid_only(view, _add(menu, "Find &Similar", view.find_similar, "S"))
    _add(menu, "&Tag", view.start_tagging, "Ctrl+K")
    _add(menu, "Add to Al&bum…", actions.ask_for_album, "Ctrl+B")
    _grid_only(view, _add(menu, "&Remove from Album", actions.take_out_of_album, "Del"))
    stars = menu.addMenu("Stars")
    for count in range(6):
        _add(stars, f"{'★' * count or 'None'}\t{count}", partial(actions.rate, count))
    _add(menu, "&Enlarge\tSpace", view.enlarge)
    _grid_only(view, _add(menu, "Co&mpare", actions.compare, "C"))
    _add(menu, "Mark &Yes\tP", lambda: view.active.mark_and_advance(True))
    _add(menu, "Mark &No\tX", lambda: view.active.mark_and_advance(False))
    _add(menu, "C&lear Mark\tU", lambda: view.active.mark_and_advance(None))
    menu.addSeparator()
    _add(menu, "Show in &File Manager", lambda: actions.hand_over(desktop.show_in_file_manager))
    _add(menu, "&Open or Play", lambda: actions.hand_over(desktop.open_with_default))
    _add(menu, "Open &With…", actions.ask_for_program)
    _add(menu, "&Accept Its Sidecar", actions.accept_sidecars)
    _add(menu, "&Copy Path", actions.copy_paths, Standard.Copy)
    for grid in view.grids:
        grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        grid.customContextMenuRequested.connect(lambda at, g=grid: menu.popup(g.mapToGlobal(at)))


def _view_menu(menu: QMenu, view: FolderView) -> None:
    def show_section(title: str) -> None:
        view.sidebar.sections.choose(title)
        view.sidebar.pages[title].tree.setFocus()

    def find_tag() -> None:
        show_section("Tags")
        view.sidebar.tags.filter.show()
        view.sidebar.tags.filter.setFocus()

    def sort_by(sort: str) -> None:
        if sort != "relevance" or session.finder.round:
            session.browser.sort_by(sort)

    zoom, session = view.results.zoom, view.session
    _add(menu, "&Photos", view.focus_photos, "Ctrl+0")
    _add(menu, "&Back to the Photos, or Select None", view.step_back, "Esc")
    _grid_only(view, _add(menu, "&Questions", view.focus_questions, "Q"))
    for number, title in enumerate(_SECTION_KEYS, 1):
        _add(menu, title, partial(show_section, title), f"Ctrl+{number}")
    _add(menu, "Find a &Tag", find_tag, "Ctrl+T")
    _add(menu, "Pick on a M&ap…", view.sidebar.places.show_map, "Ctrl+Shift+M")
    _add(menu, "C&lear Filters", view.results.filters.clear, "Ctrl+Shift+X")
    _add(menu, "&Name Faces…", lambda: show_people(view, session), "Ctrl+Shift+P")
    _add(menu, "&What Is in My Library?", view.show_subjects)
    menu.addSeparator()
    _grid_only(view, _add(menu, "Month Above", partial(view.results.scrubber.step, -1), "["))
    _grid_only(view, _add(menu, "Month Below", partial(view.results.scrubber.step, 1), "]"))
    _options(menu.addMenu("O&rder"), SORTS, lambda: session.browser.how.sort, sort_by)
    captions, preferences = {"": "None"} | {kind: kind for kind in CAPTIONS}, session.preferences
    _options(
        menu.addMenu("&Captions"),
        captions,
        lambda: preferences["captions"],
        view.results.show_captions,
    )
    _add(
        menu,
        "Larg&er Thumbnails",
        lambda: zoom.setValue(zoom.value() + 30),
        Standard.ZoomIn,
        "Ctrl+=",
    )
    _add(menu, "S&maller Thumbnails", lambda: zoom.setValue(zoom.value() - 30), Standard.ZoomOut)
    pictures = session.pictures
    close_up = _add(menu, "&Zoom to the Boxes", lambda: pictures.zoom(not pictures.zoomed), "Z")
    close_up.setCheckable(True)
    close_up.setChecked(pictures.zoomed)
    pictures.zoom_changed.connect(close_up.setChecked)
    _grid_only(view, close_up)
    copies, browser = menu.addMenu("&Duplicates"), session.browser
    _add(copies, "Se&ttle Duplicates…", partial(DuplicatesDialog, view, session), "Ctrl+D")
    _add(copies, "Trash &Identical Copies…", partial(IdenticalDialog, view, session))
    _options(copies, _COPIES, lambda: browser.how.copies, browser.treat_copies)
    _switch(menu, "Show the Program’s &Guesses", view.results.show_guesses)
    _grid_only(view, _add(menu, "Deta&ils", view.toggle_details, "I"))
    _add(menu, "&Slide Show", view.photo_actions.show_slides, "F11")


def _list_keys(window: QWidget, bar: QMenuBar) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    actions = (action for action in bar.findChildren(QAction) if not action.shortcut().isEmpty())
    rows = [(a.shortcut().toString(native), a.iconText()) for a in actions]
    show_list(window, "Keys", "Everything works by keyboard.", ["Key", "Action"], _GRID_KEYS + rows)


def _about(window: QWidget) -> None:
    text = (
        "Finds and tags photos by learning from you. Nothing leaves this computer.\n\n"
        f"Your tags are kept in {readable(str(data_folder()))}.\n\n"
        "The names of places come from GeoNames (geonames.org), under the CC BY 4.0 licence. "
        "The icons are Heroicons, under the MIT licence."
    )
    title = label(f"Desktop CBIR {version('desktop-cbir')}", "heading")
    Dialog(window, "About").present(title, label(text, wrap=True))
