"""The export command."""

import io
import sys

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, note_conflicts, opened, print_row, terminal_task
from desktop_cbir.errors import InputError
from desktop_cbir.records import EXPORT_FORMATS, SIDECAR_NAMINGS, ExportReport

Words = tuple[str, ...]


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@options.photos_argument
@click.option("--format", type=click.Choice(EXPORT_FORMATS), required=True, help="See above.")
@click.option("--to", metavar="DESTINATION", help="The file, or the folder for share and copies.")
@click.option("--saved", metavar="NAME", help="Export the matches of a saved search.")
@click.option(
    "--naming",
    type=click.Choice(SIDECAR_NAMINGS),
    default="auto",
    help="A new sidecar's name: short is photo.xmp, long is photo.jpg.xmp, and auto suits "
    "your programs.",
)
@click.option(
    "--suggestions",
    "top",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Also list N suggested tags for each photo, in csv and json.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Leave out suggestions whose confidence is below P, from 0 to 1.",
)
@click.option(
    "--longest-side",
    type=click.IntRange(1),
    metavar="N",
    help="Make shared photos at most N pixels long. Default: their own size.",
)
@click.option("--dry-run", is_flag=True, help="Say what would be written, and write nothing.")
def export(
    folder: Source,
    photos: Words,
    format: str,
    to: str | None,
    saved: str | None,
    naming: str,
    top: int,
    threshold: float,
    longest_side: int | None,
    dry_run: bool,
) -> None:
    """Write out the tags of the named photos, or of all.

    \b
    csv, json  a list, in the file given by --to or else on standard output
    share      for other people: numbered JPEGs with no position, names or
               keywords, in the folder given by --to
    copies     for yourself: copies with all their metadata and the keywords
               inside, in the folder given by --to
    xmp        sidecars beside the photos: for darktable, digiKam, Immich,
               and RAW files in Lightroom
    embed      CHANGES YOUR FILES: keywords inside the originals, for JPEG,
               TIFF and DNG files in Lightroom
    """
    in_place, to_output = (
        format in ("xmp", "embed"),
        format in ("csv", "json") and to in (None, "-"),
    )
    if format in ("copies", "share") and not to:
        raise click.UsageError("Name a folder for the copies, with --to DESTINATION.")
    if format == "share" and not photos and saved is None:
        raise click.UsageError("Name the photos to share, or a search with --saved NAME.")
    if longest_side and format != "share":
        raise click.UsageError("--longest-side goes with --format share.")
    if in_place and to is not None:
        raise InputError(f"The {format} export writes where the photos are: name no destination.")
    if in_place and top:
        raise InputError("Suggestions can be exported as csv or json only.")
    with opened(folder) as library, terminal_task() as task:
        names, progress = options.located(library, photos), task.progress
        if saved is not None:
            names += [match.path for match in library.open_search(saved).matches()]
        asked = names if photos or saved is not None else None
        if format == "xmp":
            report = library.write_sidecars(
                asked, naming=naming, dry_run=dry_run, progress=progress
            )
        elif format == "embed":
            report = library.embed_keywords(asked, dry_run=dry_run, progress=progress)
        else:
            if to_output and isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8", newline="")
            report = library.export(
                *(sys.stdout if to_output else to or "", format, asked),
                suggestions=top,
                threshold=threshold,
                naming=naming,
                longest_side=longest_side,
                dry_run=dry_run,
                progress=progress,
            )
        nothing = not (names if asked is not None else report.written * in_place or library.tags())
        if in_place:
            note_conflicts(library)
    if not to_output:
        if nothing:
            note("No photo is tagged yet." if asked is None else "That search has no matches.")
        _summarise(report, dry_run)


def _summarise(report: ExportReport, dry_run: bool) -> None:
    from desktop_cbir.library.folders import skipped_rows

    for path in report.written:
        print_row(path)
    summary = f"{'Would write' if dry_run else 'Wrote'} {counted(len(report.written), 'file')}."
    if report.unchanged:
        summary += f" {counted(report.unchanged, 'photo')} needed no change."
    if report.skipped:
        summary += f" Skipped {counted(len(report.skipped), 'photo')}:"
    note(summary)
    for path, why in skipped_rows(report.skipped):
        note(f"  {path}: {why}")
