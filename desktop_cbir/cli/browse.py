"""The commands that look at a folder: index, list and search."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import indexed, note, offline_message, opened, print_json, print_row
from desktop_cbir.errors import FolderError
from desktop_cbir.records import METHODS, SORTS, Filter, Match

if TYPE_CHECKING:
    from desktop_cbir.workspace import Workspace

_DEFAULT_TOP = 20


@click.command()
@options.folder_argument
@options.descriptor_option
@click.option(
    "--model-from",
    metavar="FOLDER",
    help="Build the descriptor from its publisher's files in this folder, with no download.",
)
def index(folder: str, descriptor: str | None, model_from: str | None) -> None:
    """Read the new and changed photos in FOLDER and its subfolders.

    Nothing is written into FOLDER. Ctrl+C stops it, and the next run goes on from there.
    """
    if model_from and descriptor in (None, "classic"):
        raise click.UsageError("--model-from needs --descriptor siglip or dinov2.")
    with indexed(folder, descriptor, model_from) as (workspace, report):
        if report.offline:
            raise FolderError(offline_message(workspace))
        if report.problems:
            note(f"{counted(len(report.problems), 'file')} skipped or not fully read:")
        for path, problem in report.problems.items():
            note(f"  {path}: {problem}")
        name = workspace.descriptor.name
        print_row(
            f"{counted(report.photos, 'photo')} indexed with {name}; {report.read:,} read now."
        )


@click.command("list")
@options.folder_argument
@options.filter_options
@click.option("--sort", type=click.Choice(SORTS), default="name", help="By date is newest first.")
@click.option("--tags", "only_tags", is_flag=True, help="List the folder's tags, with counts.")
@options.json_option
def list_photos(
    folder: str, where: Filter | None, sort: str, only_tags: bool, as_json: bool
) -> None:
    """List photos: path, size, date taken, tags, and any problem."""
    from desktop_cbir import Library
    from desktop_cbir.export.listing import photo_fields

    if only_tags and where:
        raise click.UsageError("--tags counts the whole of FOLDER, and takes no filter.")
    with opened(folder) as workspace:
        library = Library(workspace)
        for tag, count in library.tags().items() if only_tags else ():
            if as_json:
                print_json({"tag": tag, "photos": count})
            else:
                print_row(tag, str(count))
        for photo in () if only_tags else library.photos(where, sort):
            if as_json:
                print_json(photo_fields(photo))
            else:
                size, taken = f"{photo.width}x{photo.height}", str(photo.taken or "")
                print_row(photo.path, size, taken, "; ".join(photo.tags), photo.problem or "")


@click.command()
@options.folder_argument
@click.option("--like", multiple=True, metavar="PHOTO", help="An example, in FOLDER or elsewhere.")
@click.option("--text", metavar="WORDS", help="What the photo shows. Needs the siglip descriptor.")
@click.option("--tag", metavar="TAG", help="Learn from the photos that have this tag.")
@click.option("--saved", metavar="NAME", help="Go on with a saved search.")
@click.option("--relevant", multiple=True, metavar="PHOTO", help="A result that you want.")
@click.option("--irrelevant", multiple=True, metavar="PHOTO", help="A result that you do not want.")
@click.option(
    "--method", type=click.Choice(METHODS), help="How marks are learned. Default: plfsvm."
)
@click.option("--top", type=click.IntRange(0), metavar="N", help="How many to print. Default: 20.")
@click.option("--matches", is_flag=True, help="Print every photo above the learned cut-off.")
@click.option("--questions", is_flag=True, help="Print the photos most worth marking next.")
@click.option("--save", metavar="NAME", help="Keep the search and its marks under this name.")
@options.filter_options
@click.option(
    "--sort",
    type=click.Choice(["relevance", *SORTS]),
    default="relevance",
    help="The order in which the chosen results are printed.",
)
@options.descriptor_option
@options.json_option
def search(
    folder: str,
    like: tuple[str, ...],
    text: str | None,
    tag: str | None,
    saved: str | None,
    relevant: tuple[str, ...],
    irrelevant: tuple[str, ...],
    method: str | None,
    top: int | None,
    matches: bool,
    questions: bool,
    save: str | None,
    where: Filter | None,
    sort: str,
    descriptor: str | None,
    as_json: bool,
) -> None:
    """Rank photos by an example, by words or by a tag.

    It prints path and score, best first. Run it again with some results named as --relevant and
    --irrelevant, and it learns what you mean. Repeat an option to give several photos.
    """
    from desktop_cbir import Library

    if not (like or (text and text.strip()) or tag or saved or relevant or irrelevant):
        raise click.UsageError(
            "Say what to look for, with --like PHOTO, --text WORDS or --tag TAG."
        )
    if saved and (like or text or tag or method or where):
        raise click.UsageError("A --saved search keeps its own examples, method and filters.")
    if matches and questions:
        raise click.UsageError("Choose either --matches or --questions.")
    with opened(folder, descriptor) as workspace:
        library, examples = Library(workspace), options.located(workspace, like)
        if saved:
            found = library.open_search(saved)
        else:
            found = library.search(examples, text, tag, method or METHODS[0], where)
        found.mark(options.located(workspace, relevant), options.located(workspace, irrelevant))
        if save is not None:
            found.save(save)
        if matches:
            results = found.matches()[:top]
        else:
            count = _DEFAULT_TOP if top is None else top
            results = found.questions(count) if questions else found.results(count)
        for match in results if sort == "relevance" else _sorted(workspace, results, sort):
            if as_json:
                print_json(asdict(match))
            else:
                print_row(match.path, f"{match.score:.4f}")


def _sorted(workspace: "Workspace", results: list[Match], sort: str) -> list[Match]:
    by_id = dict(zip(workspace.require(match.path for match in results), results, strict=True))
    order = workspace.catalogue.photos.ids(workspace.root, sort=sort)
    return [by_id[photo] for photo in order.tolist() if photo in by_id]
