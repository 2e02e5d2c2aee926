"""Moving one group's spares to the trash: checked as they go, and all of them or none."""

import filecmp
import os
from collections.abc import Sequence

from desktop_cbir.base.text import readable
from desktop_cbir.base.trash import is_one_folder, move_to_trash
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import GONE
from desktop_cbir.errors import InputError, reason
from desktop_cbir.indexing.walk import current_stamp
from desktop_cbir.library.editor import Editor
from desktop_cbir.library.spares import Spare, Spares
from desktop_cbir.media import sidecars


def trash_spares(
    catalogue: Catalogue,
    editor: Editor,
    spares: Spares,
    keep: int,
    others: Sequence[int],
    same_bytes: bool = False,
) -> int | None:
    """Return the step that passed their tags on, if any. A refusal is an `InputError`."""
    try:
        return _trash(catalogue, editor, spares, keep, others, same_bytes)
    except (InputError, OSError) as error:
        raise InputError(f"{reason(error).rstrip('.')}. Nothing was moved.") from error


def _trash(
    catalogue: Catalogue,
    editor: Editor,
    spares: Spares,
    keep: int,
    others: Sequence[int],
    same_bytes: bool,
) -> int | None:
    # The stamps come first, so that a file which changes during the comparison is noticed.
    staying = spares.paths_now(keep)
    stamps = {p: current_stamp(p) for photo in (keep, *others) for p in spares.paths_now(photo)}

    def check(paths: Sequence[str]) -> None:
        for path in *staying, *paths:
            if (stamp := current_stamp(path)) is None or stamp != stamps.get(path):
                raise InputError(f"{readable(path)} has changed meanwhile")

    going = {
        each.file: each for photo in others for each in spares.require(photo, keep, same_bytes)
    }
    paths = spares.paths_to_move(list(going))
    for spare in going.values():
        _require_two_files(spare)
    counterparts = {spare.file.photo: spare.kept.photo for spare in going.values()}
    check(paths)
    with catalogue.database.transaction():
        for file in going:
            _import_keywords(catalogue, file.photo, spares.own_sidecars(file))
        step = editor.pass_on(counterparts).step
    try:
        move_to_trash(paths, check)
    except BaseException:
        if step:
            editor.turn(step, back=True)
        raise
    with catalogue.database.transaction():
        catalogue.files.set_state(counterparts, GONE)
        catalogue.identities.stand_in(counterparts)
        catalogue.identities.close_departures(counterparts)
    return step


def _require_two_files(spare: Spare) -> None:
    """Where the digests were equal, compare the bytes, and see that they are stored twice."""
    one, other = spare.file.path, spare.kept.path
    if spare.file.digest != spare.kept.digest:
        return
    filecmp.clear_cache()
    if not filecmp.cmp(one, other, shallow=False):
        raise InputError(f"{readable(one)} or its copy has changed since the last scan")
    (folder, name), (kept_folder, kept_name) = map(os.path.split, (one, os.path.realpath(other)))
    if (
        name.casefold() == kept_name.casefold()
        and folder != kept_folder
        and is_one_folder(folder, kept_folder)
    ):
        raise InputError(f"{readable(one)} and {readable(other)} are one file")


def _import_keywords(catalogue: Catalogue, photo: int, paths: list[str]) -> None:
    """Take in the keywords that a spare's sidecars have gained since the last scan."""
    if paths:
        catalogue.readings.record_sidecars(photo, *sidecars.read_keywords(paths))
        catalogue.readings.import_keywords([photo])
