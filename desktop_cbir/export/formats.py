"""One entry point for every kind of export."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TextIO

from desktop_cbir.base.arrays import Ints
from desktop_cbir.base.files import require_writable_file, written_aside
from desktop_cbir.base.tasks import UNWATCHED, Task
from desktop_cbir.base.text import readable
from desktop_cbir.catalogue import Catalogue
from desktop_cbir.catalogue.scopes import Scope
from desktop_cbir.errors import FolderError, InputError, explained, require_choice
from desktop_cbir.export.keywording import KeywordOptions
from desktop_cbir.export.listing import Suggestions, listing_text
from desktop_cbir.media import formats
from desktop_cbir.records import EXPORT_FORMATS, SIDECAR_NAMINGS, ExportReport


def export_photos(
    catalogue: Catalogue,
    scope: Scope,
    format: str,
    destination: Path | TextIO | None,
    chosen: Sequence[int],
    how: KeywordOptions,
    *,
    longest_side: int | None = None,
    suggest: Callable[[], Suggestions] | None = None,
    task: Task = UNWATCHED,
) -> ExportReport:
    """Export photos. `xmp` and `embed` take no destination, and only a table takes a stream.

    `suggest` is called once the destination is known to be good.
    """
    # These load lxml, which a command that only lists or tags should not wait for.
    from desktop_cbir.export.copies import write_copies
    from desktop_cbir.export.originals import embed_in_originals
    from desktop_cbir.export.share import write_shared
    from desktop_cbir.export.sidecars import write_sidecars

    require_choice("format", format, EXPORT_FORMATS)
    require_choice("sidecar naming", how.naming, SIDECAR_NAMINGS)
    if suggest and format not in ("csv", "json"):
        raise InputError("Suggestions can be exported as csv or json only.")
    if longest_side is not None and format != "share":
        raise InputError("Only the share export changes the size of photos.")
    if format in ("xmp", "embed"):
        if destination is not None:
            raise InputError(
                f"The {format} export writes where the photos are: name no destination."
            )
        if format == "xmp":
            return write_sidecars(catalogue, scope, chosen, how, task)
        return embed_in_originals(catalogue, scope, chosen, how, task)
    if destination is None:
        raise InputError(f"The {format} export needs a destination.")
    if not isinstance(destination, Path):
        if format in ("copies", "share"):
            raise InputError(f"The {format} export needs a folder as its destination.")
        offered = suggest() if suggest else None
        destination.writelines(listing_text(catalogue, scope, format, chosen, offered, task))
        return ExportReport([])
    destination = destination.expanduser().absolute()
    if format == "share":
        return write_shared(catalogue, scope, destination, chosen, longest_side, how.dry_run, task)
    if format == "copies":
        return write_copies(catalogue, scope, destination, chosen, how, task)
    with explained(f"write {readable(str(destination))}"):
        require_writable_file(destination)
        _refuse_precious(destination)
        if not how.dry_run:
            suggestions = suggest() if suggest else None
            with written_aside(destination) as file:
                # Without this mark, Excel does not read the file as UTF-8.
                file.write("\ufeff".encode() if format == "csv" else b"")
                for piece in listing_text(catalogue, scope, format, chosen, suggestions, task):
                    file.write(piece.encode())
    return ExportReport([str(destination)])


def chosen_photos(
    catalogue: Catalogue, scope: Scope, format: str, ids: Iterable[int] | Ints | None
) -> list[int]:
    """Return the photos that an export covers, each once."""
    if ids is None:
        # A photo's last tag, once removed, must leave its files too.
        table = "labels" if format in ("xmp", "embed") else "tags"
        ids = catalogue.photos.labelled(scope, table)
    return list(dict.fromkeys(map(int, ids)))


def _refuse_precious(destination: Path) -> None:
    real = destination.resolve()
    protected = formats.PHOTO_SUFFIXES | formats.VIDEO_SUFFIXES | {".xmp", ".sqlite"}
    if formats.suffix(real.name) in protected or (real.exists() and formats.container(str(real))):
        raise FolderError(
            f"Cannot write {readable(str(destination))}: an export never takes the place of "
            "a photo, a sidecar or a catalogue. Choose another name."
        )
