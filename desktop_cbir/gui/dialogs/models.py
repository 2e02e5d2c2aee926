"""Asking before any model is downloaded."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from desktop_cbir.gui.dialogs.prompts import Dialog, choose_path
from desktop_cbir.gui.state.session import Session
from desktop_cbir.gui.widgets import button, label
from desktop_cbir.records import FACES, RECOMMENDED

_FOR_THINGS = (
    "Models recognise what is in a photo, which gives much better matches and suggested tags."
)
_FOR_FACES = (
    "Name someone once, and they are found in your other photos. What is computed from faces "
    "stays out of your backups, and turning faces off in the settings deletes it."
)
_TO_REBUILD = (
    "A new build can use a graphics card that was added since, and one from a newer version may "
    "find small things better. If it sees photos differently, every folder is indexed again. "
    "Tags and marks stay."
)


def ask_for_recommended(parent: QWidget, session: Session) -> None:
    """Switch to the recommended models, under one consent for all that must be downloaded."""
    first, indexing = RECOMMENDED[0], session.indexing
    missing = [name for name in RECOMMENDED if not session.library.descriptors.is_on_disk(name)]
    if missing and first not in missing and indexing.chosen.name != first:
        indexing.switch(first)  # It needs no consent, and the second is offered afterwards.
    else:
        _ask(parent, session, RECOMMENDED, indexing.get_recommended)


def ask_for_model(parent: QWidget, session: Session, name: str) -> None:
    """Switch to one descriptor. If it must be downloaded, it is fetched only on a yes."""
    _ask(parent, session, [name], partial(session.indexing.switch, name))


def ask_for_faces(parent: QWidget, session: Session) -> None:
    """Turn faces on. If their model must be downloaded, it is fetched only on a yes."""
    add = session.indexing.add_faces
    _ask(parent, session, [FACES], add, add, _FOR_FACES)


def ask_to_rebuild(parent: QWidget, session: Session) -> None:
    """Offer to download and build the folder's models again."""
    names = rebuildable(session)
    _consent(parent, session, _TO_REBUILD, names, partial(session.indexing.rebuild, names))


def rebuildable(session: Session) -> list[str]:
    """Return the folder's downloaded models, except any whose files may be the user's own."""
    profiles = (model.profile for model in session.library.descriptors.in_use())
    return [each.name for each in profiles if each.download and not each.download.replaceable]


def megabytes_to_fetch(session: Session, names: Sequence[str]) -> int:
    """Return the size of the download for those of some models that are not on disk."""
    descriptors = session.library.descriptors
    missing = (descriptors.profiles()[name] for name in names if not descriptors.is_on_disk(name))
    return sum(profile.download.megabytes for profile in missing if profile.download)


def _ask(
    parent: QWidget,
    session: Session,
    names: Sequence[str],
    get: Callable[[], None],
    build: Callable[[Path], None] | None = None,
    purpose: str = _FOR_THINGS,
) -> None:
    descriptors = session.library.descriptors
    if not (missing := [descriptors.profiles()[n] for n in names if not descriptors.is_on_disk(n)]):
        get()
        return

    def use_folder(source: Path) -> None:
        (build or partial(session.indexing.switch, names[0]))(source)
        dialog.reject()

    dialog = _consent(parent, session, purpose, [each.name for each in missing], get)
    if (first := missing[0]).name == names[0] and first.download:
        title = f"The folder with {' and '.join(first.download.files)}"
        own = button("I have the files…", lambda: choose_path(dialog, title, "folder", use_folder))
        dialog.buttons.addButton(own, dialog.buttons.ButtonRole.ActionRole)


def _consent(
    parent: QWidget, session: Session, purpose: str, names: Sequence[str], get: Callable[[], None]
) -> Dialog:
    profiles = [session.library.descriptors.profiles()[name] for name in names]
    size = sum(each.download.megabytes for each in profiles if each.download)
    dialog = Dialog(parent, "Download a Model", f"Download {size:,} MB")
    dialog.accepted.connect(get)
    listed = (
        f"{each.title}\n({', '.join([*download.elsewhere.values(), download.repository])}, "
        f"{download.megabytes:,} MB)"
        for each in profiles
        if (download := each.download)
    )
    text = (
        purpose,
        *listed,
        "Each is fetched once from huggingface.co and then runs on this computer. Your photos are "
        "never sent anywhere, and you can keep working meanwhile.",
    )
    dialog.present(label("\n\n".join(text), wrap=True))
    return dialog
