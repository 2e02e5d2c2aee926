"""The commands that work with tags: tag, suggest and export."""

import io
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import note, opened, print_json, print_row, terminal_task
from desktop_cbir.errors import InputError
from desktop_cbir.records import EXPORT_FORMATS, SIDECAR_NAMINGS, TAGGERS, ExportReport

if TYPE_CHECKING:
    from desktop_cbir import Library

Words = tuple[str, ...]


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_argument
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
    folder: str,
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
    from desktop_cbir import Library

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
    with opened(folder) as workspace:
        library = Library(workspace)
        tags = dict.fromkeys(options.located(workspace, photos), named)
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


def _import(library: "Library", table: str) -> None:
    report = library.import_tags(table)
    if report.unknown:
        note(f"Skipped {counted(len(report.unknown), 'unknown path')}:")
    for path in report.unknown:
        note(f"  {path}")
    print_row(f"Tagged {counted(report.photos, 'photo')}.")


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_argument
@options.photos_argument
@click.option(
    "--top", type=click.IntRange(0), default=5, metavar="N", help="Tags a photo. Default: 5."
)
@click.option(
    "--tagger",
    type=click.Choice(TAGGERS),
    default="auto",
    help="auto learns from whole pictures; regions is Tian's slower model of their parts.",
)
@click.option("--word", "words", multiple=True, metavar="TAG", help="Choose among these tags only.")
@click.option(
    "--keywords",
    metavar="FILE",
    help="A keyword list, as Lightroom exports it, to suggest from now on. Needs siglip.",
)
@options.descriptor_option
@options.json_option
def suggest(
    folder: str,
    photos: Words,
    top: int,
    tagger: str,
    words: Words,
    keywords: str | None,
    descriptor: str | None,
    as_json: bool,
) -> None:
    """Suggest tags, learned from yours: path, tag and confidence.

    With no PHOTO, it covers all of FOLDER. Nothing is tagged: accept a suggestion with tag --add.
    """
    from desktop_cbir.tagging import Suggester, load_keyword_list

    with opened(folder, descriptor) as workspace:
        ids = workspace.require(options.located(workspace, photos))
        ids = list(dict.fromkeys(ids)) or workspace.catalogue.photos.ids(workspace.root).tolist()
        if keywords is not None:
            note(f"Read {counted(load_keyword_list(workspace, keywords), 'keyword')}.")
        with terminal_task() as task:
            found = Suggester(workspace).suggest(ids, top, tagger, list(words) or None, task)
        paths = workspace.paths(ids)
        for photo in ids:
            for suggestion in found.get(photo, []):
                if as_json:
                    print_json({"path": paths[photo], **asdict(suggestion)})
                else:
                    print_row(paths[photo], suggestion.tag, f"{suggestion.confidence:.0%}")
        if top and not any(found.values()):
            note("There is nothing to suggest yet. Tag a few other photos first.")


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_argument
@options.photos_argument
@click.option("--format", type=click.Choice(EXPORT_FORMATS), required=True, help="See above.")
@click.option("--to", metavar="DESTINATION", help="The file, or the folder for copies.")
@click.option("--saved", metavar="NAME", help="Export the matches of a saved search.")
@click.option(
    "--naming",
    type=click.Choice(SIDECAR_NAMINGS),
    default="auto",
    help="A new sidecar's name: short is photo.xmp, long is photo.jpg.xmp, and auto is short "
    "for proprietary RAW files only.",
)
@click.option(
    "--suggestions",
    "top",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also list N suggested tags for each photo, in csv and json.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be written, and write nothing.")
def export(
    folder: str,
    photos: Words,
    format: str,
    to: str | None,
    saved: str | None,
    naming: str,
    top: int,
    dry_run: bool,
) -> None:
    """Write out the tags of the named photos, or of all.

    \b
    csv, json  a list, in the file given by --to or else on standard output
    copies     copies with the keywords inside, in the folder given by --to
    xmp        sidecars beside the photos: for darktable, digiKam, Immich,
               and RAW files in Lightroom
    embed      CHANGES YOUR FILES: keywords inside the originals, for JPEG,
               TIFF and DNG files in Lightroom
    """
    from desktop_cbir import Library
    from desktop_cbir.export.formats import chosen_photos, export_photos
    from desktop_cbir.export.listing import listing_text

    if format == "copies" and not to:
        raise click.UsageError("Name a folder for the copies, with --to DESTINATION.")
    with opened(folder) as workspace:
        names = options.located(workspace, photos)
        if saved is not None:
            names += [match.path for match in Library(workspace).open_search(saved).matches()]
        asked = workspace.require(names) if photos or saved is not None else None
        ids = chosen_photos(workspace, format, asked)
        with terminal_task() as task:
            suggestions = None
            if top:
                from desktop_cbir.tagging import Suggester

                suggestions = Suggester(workspace).suggest(ids, top, "auto", None, task)
            if format in ("csv", "json") and to in (None, "-"):
                if isinstance(sys.stdout, io.TextIOWrapper):
                    sys.stdout.reconfigure(encoding="utf-8", newline="")
                sys.stdout.writelines(listing_text(workspace, format, ids, suggestions))
                return
            if to == "":
                raise InputError("The destination is empty.")
            report = export_photos(
                *(workspace, format, Path(to) if to else None, ids),
                naming=naming,
                dry_run=dry_run,
                suggestions=suggestions,
                task=task,
            )
    if not ids:
        note("No photo is tagged yet." if asked is None else "That search has no matches.")
    _summarise(report, dry_run)


def _summarise(report: ExportReport, dry_run: bool) -> None:
    for path in report.written:
        print_row(path)
    summary = f"{'Would write' if dry_run else 'Wrote'} {counted(len(report.written), 'file')}."
    if report.unchanged:
        summary += f" {counted(report.unchanged, 'photo')} needed no change."
    if report.skipped:
        summary += f" Skipped {counted(len(report.skipped), 'photo')}:"
    note(summary)
    for path, why in report.skipped.items():
        note(f"  {path}: {why}")
