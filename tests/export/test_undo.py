"""An undo still holds after the change has been written to files and read back."""

import pytest


def tags(library):
    return {photo.path: photo.tags for photo in library.photos() if photo.tags}


@pytest.mark.parametrize("export", ["write_sidecars", "embed_keywords"])
def test_an_undone_tag_does_not_return_from_the_files(library, folder, export):
    library.add_tags({"red/0.jpg": ["Mistake"]})
    getattr(library, export)()
    library.undo()
    library.index()
    assert tags(library) == {}
    getattr(library, export)()
    assert not any(b"Mistake" in path.read_bytes() for path in folder.glob("red/0.*"))
    library.redo()
    assert tags(library) == {"red/0.jpg": ["Mistake"]}


def test_an_undone_rename_keeps_the_imported_tag(library, folder):
    library.add_tags({"red/0.jpg": ["Old"]})
    library.write_sidecars()
    library.remove_tags({"red/0.jpg": ["Old"]})
    (folder / "red/0.jpg.xmp").rename(folder / "red/1.jpg.xmp")
    library.index()
    library.rename_tag("Old", "New")
    library.write_sidecars()
    library.undo()
    library.index()
    assert tags(library) == {"red/1.jpg": ["Old"]}
