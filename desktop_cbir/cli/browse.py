"""The commands that look at a folder: index and list."""

import sys
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import counted, readable
from desktop_cbir.cli import options
from desktop_cbir.cli.common import (
    Source,
    indexed,
    note,
    note_conflicts,
    note_unclear,
    offline_message,
    opened,
    print_json,
    print_row,
    require_photos,
    terminal_task,
)
from desktop_cbir.errors import FolderError
from desktop_cbir.records import SORTS, Filter, IndexReport

if TYPE_CHECKING:
    from desktop_cbir import Library


@click.command()
@options.folder_or_all
@options.descriptor_option
@click.option(
    "--model-from",
    metavar="FOLDER",
    help="Build the descriptor from its publisher's files in this folder, with no download.",
)
@click.option("--watch", is_flag=True, help="Keep running, and index each change as it comes.")
@click.option("--writing", is_flag=True, help="Then read the signs and other writing in photos.")
def index(
    folder: Source, descriptor: str | None, model_from: str | None, watch: bool, writing: bool
) -> None:
    """Read the new and changed photos in FOLDER and its subfolders.

    Nothing is written into FOLDER. Ctrl+C stops it, and the next run goes on from there.
    """
    from desktop_cbir.library.descriptors import Descriptors

    if model_from and not (descriptor and Descriptors.profiles()[descriptor].download):
        raise click.UsageError("--model-from needs --descriptor, with a model that has files.")
    with indexed(folder, descriptor, model_from, writing) as (library, report):
        if not watch:
            require_photos(library, report)
            if report.offline:
                raise FolderError(offline_message(library))
        _tell(library, report)
        if watch:
            with terminal_task() as task:
                for number, later in enumerate(library.watch(task.progress, writing=writing)):
                    if number or later.read:
                        _tell(library, later)


def _tell(library: "Library", report: IndexReport) -> None:
    note_conflicts(library)
    if report.offline:
        note(offline_message(library))
        return
    if report.problems:
        note(f"{counted(len(report.problems), 'file')} skipped or not fully read:")
    for path, problem in report.problems.items():
        note(f"  {path}: {problem}")
    note_unclear(report)
    if report.unread:
        note(report.left_out)
    photos = counted(report.photos, "photo")
    print_row(f"{photos} indexed with {library.descriptor}; {report.read:,} read now.")
    sys.stdout.flush()


@click.command("list")
@options.folder_or_all
@options.filter_options
@click.option(
    "--sort",
    type=click.Choice(SORTS),
    default="name",
    help="By date is newest first; oldest is the reverse.",
)
@click.option("--tags", "only_tags", is_flag=True, help="List the folder's tags, with counts.")
@click.option("--searches", is_flag=True, help="List the saved searches.")
@click.option("--duplicates", is_flag=True, help="List the copies of each picture, a group a line.")
@click.option("--stacks", is_flag=True, help="List the files of each shot, such as RAW and JPEG.")
@options.json_option
def list_photos(
    folder: Source,
    where: Filter | None,
    sort: str,
    only_tags: bool,
    searches: bool,
    duplicates: bool,
    stacks: bool,
    as_json: bool,
) -> None:
    """List photos: path, size, date taken, tags, and any problem."""
    kinds = {
        "--tags": only_tags,
        "--searches": searches,
        "--duplicates": duplicates,
        "--stacks": stacks,
    }
    asked = [option for option, given in kinds.items() if given]
    if asked[1:]:
        raise click.UsageError(f"Choose either {asked[0]} or {asked[1]}.")
    if asked and where:
        raise click.UsageError(f"{asked[0]} counts the whole of FOLDER, and takes no filter.")

    def show(fields: dict[str, object], *cells: str) -> None:
        if as_json:
            print_json(fields)
        else:
            print_row(*cells)

    with opened(folder) as library:
        if only_tags:
            for tag, count in library.tags().items():
                show({"tag": tag, "photos": count}, tag, str(count))
        elif searches:
            for name in library.saved_searches():
                show({"name": name}, name)
        elif duplicates or stacks:
            for group in library.duplicates() if duplicates else library.stacks():
                show({"paths": list(map(readable, group))}, *group)
        else:
            from desktop_cbir.library.exporter import photo_fields

            for photo in library.photos(where, sort):
                size, taken = f"{photo.width}x{photo.height}", str(photo.taken or "")
                cells = photo.path, size, taken, "; ".join(photo.tags), photo.problem or ""
                show(photo_fields(photo) if as_json else {}, *cells)
