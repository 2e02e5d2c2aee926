"""The search command."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, print_json, print_row, terminal_task
from desktop_cbir.errors import InputError
from desktop_cbir.records import METHODS, SORTS, Box, Crop, Filter, Match

if TYPE_CHECKING:
    from desktop_cbir import Library, Search

_DEFAULT_TOP = 20


@click.command()
@options.folder_or_all
@click.option("--like", multiple=True, metavar="PHOTO", help="An example, in FOLDER or elsewhere.")
@click.option(
    "--crop",
    "crops",
    type=(str, str),
    multiple=True,
    metavar="PHOTO LEFT,TOP,RIGHT,BOTTOM",
    help="A part of a picture as an example, in fractions from its top left corner.",
)
@click.option(
    "--text", metavar="WORDS", help="As in the search box: “Ana with a dog, last summer”."
)
@click.option("--tag", metavar="TAG", help="Learn from the photos that have this tag.")
@click.option("--saved", metavar="NAME", help="Go on with a saved search.")
@click.option("--relevant", multiple=True, metavar="PHOTO", help="A result that you want.")
@click.option(
    "--relevant-crop",
    "relevant_crops",
    type=(str, str),
    multiple=True,
    metavar="PHOTO LEFT,TOP,RIGHT,BOTTOM",
    help="A result that you want, and where the thing is in it.",
)
@click.option("--irrelevant", multiple=True, metavar="PHOTO", help="A result that you do not want.")
@click.option("--unmark", multiple=True, metavar="PHOTO", help="Clear a mark of a saved search.")
@click.option("--look-closer", is_flag=True, help="Read the best photos again, zoomed in.")
@click.option("--cut", type=click.IntRange(0), metavar="N", help="End the matches after N results.")
@click.option(
    "--method", type=click.Choice(METHODS), help="How marks are learned. Default: plfsvm."
)
@click.option("--top", type=click.IntRange(0), metavar="N", help="How many to print. Default: 20.")
@click.option("--matches", is_flag=True, help="Print every photo above the learned cut-off.")
@click.option("--questions", is_flag=True, help="Print the photos most worth marking next.")
@click.option("--pseudo-labels", is_flag=True, help="Print the photos that it labelled itself.")
@click.option("--curve", is_flag=True, help="Print the expected recall and precision.")
@click.option("--doubted", is_flag=True, help="Print the marks that disagree with the rest.")
@click.option("--tag-matches", metavar="TAG", help="Give every match this tag.")
@click.option("--forget", is_flag=True, help="Delete the --saved search.")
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
    folder: Source,
    like: tuple[str, ...],
    crops: tuple[tuple[str, str], ...],
    text: str | None,
    tag: str | None,
    saved: str | None,
    relevant: tuple[str, ...],
    relevant_crops: tuple[tuple[str, str], ...],
    irrelevant: tuple[str, ...],
    unmark: tuple[str, ...],
    look_closer: bool,
    cut: int | None,
    method: str | None,
    top: int | None,
    matches: bool,
    questions: bool,
    pseudo_labels: bool,
    curve: bool,
    doubted: bool,
    tag_matches: str | None,
    forget: bool,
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
    marks = relevant or relevant_crops or irrelevant
    if not (like or crops or (text and text.strip()) or tag or saved or marks):
        raise click.UsageError(
            "Say what to look for, with --like PHOTO, --text WORDS or --tag TAG."
        )
    if saved and (like or crops or text or tag or method or where):
        raise click.UsageError("A --saved search keeps its own examples, method and filters.")
    if matches + questions + pseudo_labels + curve + doubted > 1:
        raise click.UsageError(
            "Choose either --matches or --questions, --pseudo-labels, --curve or --doubted."
        )
    if forget and not saved:
        raise click.UsageError("Name the search to forget, with --saved NAME.")
    boxed, pointed = ([Crop(name, _box(at)) for name, at in c] for c in (crops, relevant_crops))
    with opened(folder, descriptor) as library:
        if saved and forget:
            library.delete_search(saved)
            note(f"Deleted the search {saved}.")
            return
        if saved:
            found = library.open_search(saved)
        else:
            examples = _located(library, like, boxed)
            found = library.search(examples, text, tag, method or METHODS[0], where)
        for chip in library.chips(text or ""):
            if chip.corrected:
                note(f"Read “{chip.typed}” as {chip.value}.")
        for sentence in found.notes():
            note(sentence)
        found.unmark(options.located(library, unmark))
        found.mark(_located(library, relevant, pointed), options.located(library, irrelevant))
        if look_closer:
            with terminal_task() as task:
                found.look_closer(progress=task.progress, cancel=task.cancel)
        if cut is not None:
            found.cut(cut)
        if save is not None:
            found.save(save)
        if pseudo_labels or curve:
            (_print_curve if curve else _print_pseudo_labels)(found, top, as_json)
        elif doubted:
            for path in found.doubted_marks()[:top]:
                print_json({"path": path}) if as_json else print_row(path)
        elif matches:
            _print_matches(library, (chosen := found.matches())[:top], sort, as_json)
            if not chosen:
                note("Nothing found. Without --matches, the closest photos are listed.")
            elif (wrong := found.mistaken()).high:
                note(f"{wrong.low:,} to {wrong.high:,} of the {len(chosen):,} may be wrong.")
        else:
            count = _DEFAULT_TOP if top is None else top
            results = found.questions(count) if questions else found.results(count)
            _print_matches(library, results, sort, as_json)
            if text and (ruled_out := sum(match.chance == 0 for match in results)):
                note(f"{ruled_out:,} of these do not match. --matches prints only those that do.")
            if questions and found.done():
                note("No photo is left in doubt, so more marks would change little.")
        if tag_matches is not None:
            note(f"Tagged {counted(found.tag_matches(tag_matches), 'match', 'matches')}.")


def _located(library: "Library", names: Iterable[str], crops: list[Crop]) -> list[str | Crop]:
    paths = options.located(library, (str(crop.path) for crop in crops))
    return [*options.located(library, names), *map(Crop, paths, (crop.box for crop in crops))]


def _box(edges: str) -> Box:
    try:
        return Box(*map(float, edges.split(",")))
    except (TypeError, ValueError):
        raise click.UsageError(
            f"{edges!r} is no box. Write LEFT,TOP,RIGHT,BOTTOM as fractions: 0.1,0.2,0.5,0.6."
        ) from None


def _print_matches(library: "Library", results: list[Match], sort: str, as_json: bool) -> None:
    if sort != "relevance":
        by_id = dict(zip(library.names.require(m.path for m in results), results, strict=True))
        results = [by_id[i] for i in library.browser.files(sort=sort).tolist() if i in by_id]
    for match in results:
        if as_json:
            print_json(asdict(match))
        else:
            print_row(match.path, f"{match.score:.4f}")


def _print_pseudo_labels(search: "Search", top: int | None, as_json: bool) -> None:
    for label in search.pseudo_labels()[:top]:
        if as_json:
            print_json(asdict(label))
        else:
            kind = "relevant" if label.relevant else "irrelevant"
            print_row(label.path, kind, f"{label.membership:.3f}")


def _print_curve(search: "Search", top: int | None, as_json: bool) -> None:
    if (curve := search.curve()) is None:
        raise InputError("There is no curve, because no photo is expected to match.")
    note(f"Expected from the photos' chances, after {counted(curve.marks, 'mark')}.")
    for recall, precision in list(zip(curve.recall, curve.precision, strict=True))[:top]:
        if as_json:
            print_json({"recall": recall, "precision": precision})
        else:
            print_row(f"{recall:.3f}", f"{precision:.3f}")
