"""The commands that ask the tagger: suggest and review."""

from dataclasses import asdict, astuple

import click

from desktop_cbir.base.text import counted
from desktop_cbir.cli import options
from desktop_cbir.cli.common import Source, note, opened, print_json, print_row, terminal_task

Words = tuple[str, ...]


@click.command(context_settings=options.TAKES_PHOTOS)
@options.folder_or_all
@options.photos_argument
@click.option(
    "--top", type=click.IntRange(0), default=5, metavar="N", help="Tags a photo. Default: 5."
)
@options.tagger_option
@click.option("--word", "words", multiple=True, metavar="TAG", help="Choose among these tags only.")
@click.option(
    "--keywords",
    metavar="FILE",
    help="A keyword list, as Lightroom exports it, to suggest from now on. Needs a model of words.",
)
@options.descriptor_option
@options.json_option
def suggest(
    folder: Source,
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
    with opened(folder, descriptor) as library:
        names = options.located(library, photos) or None
        if keywords is not None:
            note(f"Read {counted(library.use_keyword_list(keywords), 'keyword')}.")
        with terminal_task() as task:
            found = library.suggest(names, top, tagger, words or None, progress=task.progress)
        for path, suggestions in found.items():
            for suggestion in suggestions:
                if as_json:
                    print_json({"path": path, **asdict(suggestion)})
                else:
                    print_row(path, suggestion.tag, f"{suggestion.confidence:.0%}")
        if top and not any(found.values()):
            note("There is nothing to suggest yet. Tag a few other photos first.")


@click.command()
@options.folder_or_all
@click.argument("tag", required=False)
@click.option("--doubtful", is_flag=True, help="List those that have it and probably should not.")
@click.option("--subjects", is_flag=True, help="List the everyday words that FOLDER holds.")
@click.option("--top", type=click.IntRange(0), metavar="N", help="How many to print. Default: all.")
@click.option("--right", multiple=True, metavar="PHOTO", help="First accept or confirm it here.")
@click.option("--wrong", multiple=True, metavar="PHOTO", help="First deny it here.")
@options.tagger_option
@options.descriptor_option
@options.json_option
def review(
    folder: Source,
    tag: str | None,
    doubtful: bool,
    subjects: bool,
    top: int | None,
    right: Words,
    wrong: Words,
    tagger: str,
    descriptor: str | None,
    as_json: bool,
) -> None:
    """List the photos that lack TAG, the likeliest first: path and confidence.

    With no TAG, it lists each tag with how many photos have it, probably lack it, and probably
    should not have it.
    """
    if tag is None and (doubtful or right or wrong):
        raise click.UsageError("Name the TAG to review.")
    if subjects and tag is not None:
        raise click.UsageError("Give either a TAG or --subjects.")
    with opened(folder, descriptor) as library, terminal_task() as task:
        if subjects:
            for word, paths in list(library.subjects(progress=task.progress).items())[:top]:
                if as_json:
                    print_json({"tag": word, "paths": paths})
                else:
                    print_row(word, str(len(paths)))
            return
        if tag is None:
            for each in library.review_summary(tagger=tagger, progress=task.progress)[:top]:
                if as_json:
                    print_json(asdict(each))
                else:
                    print_row(*map(str, astuple(each)))
            return
        if right or wrong:
            library.settle_review(tag, *(options.located(library, some) for some in (right, wrong)))
        ask = library.doubtful if doubtful else library.review
        for candidate in ask(tag, top, tagger=tagger, progress=task.progress):
            if as_json:
                print_json(asdict(candidate))
            else:
                print_row(candidate.path, f"{candidate.confidence:.0%}")
