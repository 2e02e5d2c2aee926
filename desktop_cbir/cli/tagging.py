"""The commands that change tags and stars: tag, rate, attach and undo."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import counted, readable
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, opened_to_tag, print_json, print_row
from desktop_cbir.errors import InputError, checked_stars

if TYPE_CHECKING:
    from desktop_cbir import Library

Words = tuple[str, ...]


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@options.photos_argument
@click.option("--add", multiple=True, metavar="TAG", help="Put a tag on the photos.")
@click.option("--remove", multiple=True, metavar="TAG", help="Take a tag off the photos.")
@click.option("--reject", multiple=True, metavar="TAG", help="Turn a suggestion down for them.")
@click.option(
    "--import", "table", metavar="FILE.csv", help="Add the tags in a table of path, tags."
)
@click.option("--rename", nargs=2, metavar="OLD NEW", help="Rename, move or merge, in all folders.")
@click.option("--delete", metavar="TAG", help="Take a tag and those below it off all photos.")
def tag(
    folder: Source,
    photos: Words,
    add: Words,
    remove: Words,
    reject: Words,
    table: str | None,
    rename: tuple[str, str] | None,
    delete: str | None,
) -> None:
    """Add, remove, import or rename tags.

    Write a hierarchy as "Birds|Heron". Tags go into the catalogue; export writes them to files.
    """
    named = add or remove or reject
    actions = [add or None, remove or None, reject or None, table, rename, delete]
    if sum(action is not None for action in actions) != 1:
        raise click.UsageError(
            "Give one of --add, --remove, --reject, --import, --rename, --delete."
        )
    if named and not photos:
        raise click.UsageError("Name at least one PHOTO after the tag.")
    if photos and not named:
        raise click.UsageError(f"Unexpected argument {photos[0]}: this option takes no photos.")
    whole_tag = rename[0] if rename else delete

    def concerned(library: "Library") -> Iterable[int]:
        if whole_tag is not None:
            return library.editor.carriers(whole_tag)
        if table is not None:
            return library.editor.named_in(table)
        return filter(None, map(library.names.find, options.located(library, photos)))

    with opened_to_tag(folder, concerned, all_keywords=whole_tag is not None) as library:
        tags = dict.fromkeys(options.located(library, photos), named)
        if add:
            print_row(f"Tagged {counted(library.add_tags(tags), 'photo')}.")
        elif remove:
            print_row(f"Removed from {counted(library.remove_tags(tags), 'photo')}.")
        elif reject:
            print_row(f"Turned down for {counted(library.reject_tags(tags), 'photo')}.")
        elif rename:
            print_row(f"Renamed on {counted(library.rename_tag(*rename), 'photo')}.")
        elif delete is not None:
            print_row(f"Removed from {counted(library.delete_tag(delete), 'photo')}.")
        elif table is not None:
            _import(library, table)


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@click.argument("stars")
@options.photos_argument
def rate(folder: Source, stars: str, photos: Words) -> None:
    """Give photos from 0 to 5 STARS. The xmp export writes them to sidecars."""
    number = checked_stars(int(stars) if stars.isdecimal() else stars)
    if not photos:
        raise click.UsageError("Name at least one PHOTO after the stars.")

    def concerned(library: "Library") -> Iterable[int]:
        return filter(None, map(library.names.find, options.located(library, photos)))

    with opened_to_tag(folder, concerned, all_keywords=False) as library:
        rated = library.set_ratings(dict.fromkeys(options.located(library, photos), number))
        print_row(f"Rated {counted(rated, 'photo')}.")


def _import(library: "Library", table: str) -> None:
    report = library.import_tags(table)
    if report.unknown:
        note(f"Skipped {counted(len(report.unknown), 'unknown path')}:")
    for path in report.unknown:
        note(f"  {path}")
    print_row(f"Tagged {counted(report.photos, 'photo')}.")


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@click.argument("old", required=False)
@click.argument("photo", required=False)
@click.option("--dismiss", is_flag=True, help="Say that OLD is none of its candidates.")
@click.option(
    "--sidecar-of",
    multiple=True,
    metavar="PHOTO",
    help="Accept the sidecar beside PHOTO as its own, though it seemed to be another photo's.",
)
@options.json_option
def attach(
    folder: Source,
    old: str | None,
    photo: str | None,
    dismiss: bool,
    sidecar_of: tuple[str, ...],
    as_json: bool,
) -> None:
    """Give PHOTO the tags that are kept aside for OLD, whose file is gone.

    With neither, it lists each such photo: its last path, its tags, and what it may have become.
    """
    if (photo is not None) + dismiss != (old is not None):
        raise click.UsageError("Name the missing photo, and then either a PHOTO or --dismiss.")
    with opened(folder) as library:
        if sidecar_of:
            library.accept_sidecars(options.located(library, sidecar_of))
            library.index()
            print_row(f"Read the sidecars of {counted(len(sidecar_of), 'photo')}.")
            if old is None:
                return
        if old is not None:
            target = None if photo is None else options.located(library, [photo])[0]
            print_row(f"Tagged {counted(library.attach_tags(old, target), 'photo')}.")
            return
        for each in library.missing_photos():
            if as_json:
                candidates = list(map(readable, each.candidates))
                print_json({"path": each.path, "tags": each.tags, "candidates": candidates})
            else:
                print_row(each.path, "; ".join(each.tags), "; ".join(each.candidates))


@click.command()
@options.folder_or_all
@click.option("--redo", is_flag=True, help="Do again what was last undone.")
@click.option("--list", "listing", is_flag=True, help="List the steps, and change nothing.")
def undo(folder: Source, redo: bool, listing: bool) -> None:
    """Take back the last change to the tags or searches of FOLDER, whoever made it."""
    with folder.open() as library:
        steps = library.history()
        for step in steps if listing else ():
            print_row(f"{step.time:%Y-%m-%d %H:%M:%S}", step.label, "undone" * step.undone)
        if listing:
            return
        reached = [step.label for step in steps if step.undone == redo]
        if not (reached and (library.step_forward() if redo else library.step_back())):
            raise InputError(f"There is nothing to {'redo' if redo else 'undo'}.")
        print_row(f"Redid {reached[0]}." if redo else f"Undid {reached[-1]}.")
