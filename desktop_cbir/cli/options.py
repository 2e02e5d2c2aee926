"""Arguments and options that several commands take."""

import functools
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from desktop_cbir.cli.common import Source
from desktop_cbir.records import DESCRIPTORS, KINDS, TAGGERS, Filter

if TYPE_CHECKING:
    from desktop_cbir import Library

# A photo's name may start with a dash, so these commands have no short options.
TAKES_PHOTOS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

_videos_option = click.option("--videos", is_flag=True, help="Take in videos too, for this run.")
photos_argument = click.argument("photos", nargs=-1, metavar="[PHOTO]...")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
tagger_option = click.option(
    "--tagger",
    type=click.Choice(TAGGERS),
    default="auto",
    help="auto learns from the descriptor; regions is Tian's slower model of coloured regions, and "
    "largest-regions the same with a word for each of the five largest.",
)
descriptor_option = click.option(
    "--descriptor",
    type=click.Choice(DESCRIPTORS),
    help="How pictures are compared, from now on. The first use of a model downloads it, and the "
    "command “models” gives its size. Default: as last time.",
)


def folder_argument(command: Callable[..., None]) -> Callable[..., None]:
    """Add FOLDER and --videos, and pass them on as a `Source` named `folder`."""

    @click.argument("folder")
    @_videos_option
    @functools.wraps(command)
    def sourced(folder: str, videos: bool, everything: bool = False, **others: Any) -> None:
        videos = videos or others.get("kind") == "video"
        command(folder=Source(None if everything else folder, videos), **others)

    return sourced


def folder_or_all(command: Callable[..., None]) -> Callable[..., None]:
    """Add the same, and --all in place of FOLDER."""
    text = "In place of FOLDER: every folder that was added, with its videos."
    return click.option("--all", "everything", is_flag=True, help=text)(folder_argument(command))


def _day_option(name: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(name, type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help=text)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that narrow photos down, and pass them on as `where`."""

    @click.option("--in", "inside", default="", metavar="SUBFOLDER", help="Only in this subfolder.")
    @click.option(
        "--tagged", multiple=True, metavar="TAG", help="Only with this tag, or one below."
    )
    @click.option("--untagged", is_flag=True, help="Only photos without any tag.")
    @_day_option("--since", "Only taken on or after this day.")
    @_day_option("--until", "Only taken on or before this day.")
    @click.option("--name", default="", metavar="TEXT", help="Only file names that contain this.")
    @click.option("--place", default="", help="Only in this country, region or town.")
    @click.option("--person", default="", help="Only with a face of this name.")
    @click.option("--camera", default="", help="Only from this camera.")
    @click.option("--rating", type=click.IntRange(0, 5), metavar="N", help="At least N stars.")
    @click.option("--written", default="", help="Only with these words in writing or a caption.")
    @click.option("--kind", type=click.Choice(KINDS), help="Only photos, or only videos.")
    @functools.wraps(command)
    def narrowed(
        inside: str,
        tagged: tuple[str, ...],
        untagged: bool,
        since: datetime | None,
        until: datetime | None,
        name: str,
        **others: Any,
    ) -> None:
        days = (day.date() if day else None for day in (since, until))
        facts = {fact: others.pop(fact) for fact in ("place", "person", "camera", "rating")}
        facts |= {"text": others.pop("written"), "kind": others.pop("kind") or ""}
        where = Filter(inside, tagged, next(days), next(days), untagged, name, **facts)
        command(where=None if where == Filter() else where, **others)

    return narrowed


def located(library: "Library", names: Iterable[str]) -> list[str]:
    """Read each name from the folder or, as a shell completes it, from the working directory."""
    return [
        os.path.abspath(name) if os.path.exists(name) and not library.names.find(name) else name
        for name in names
    ]


by_words_option = click.option(
    "--by-words", is_flag=True, help="The user types each label and gives no example."
)
truth_option = click.option(
    "--truth",
    metavar="FILE.csv",
    help="Columns path and labels, with ; between labels. "
    "Default: truth.csv in the folder, else one subfolder for each category.",
)
