"""What can be rebuilt can be measured and cleared, and the user's work stays."""

import shutil

from desktop_cbir import Library


def with_thumbnails(library):
    rows = library.browser.rows(library.browser.files())
    return sum(bool(library.browser.thumbnail(row.picture)) for row in rows.values())


def test_clearing_everything_frees_the_space_and_keeps_tags_and_marks(library):
    library.add_tags({"red/0.jpg": ["a"]})
    search = library.search(like="red/0.jpg")
    search.mark(["red/1.jpg"], ["blue/0.jpg"])
    search.save("reds")
    results, before = search.results(None), library.disk_use()
    for _ in range(2):  # The second time finds nothing to clear.
        library.clear_cache(everything=True)
    after = library.disk_use()
    assert after["Search index"] == 0 < before["Search index"]
    assert after["Thumbnails and regions"] < before["Thumbnails and regions"]
    assert with_thumbnails(library) == 0
    assert library.index().read == with_thumbnails(library) == 36
    assert library.tags() == {"a": 1}
    assert library.open_search("reds").results(None) == results


def test_clearing_one_folder_keeps_what_another_shares(library, folder):
    shutil.copy(folder / "red/0.jpg", folder / "blue/shared.jpg")
    library.index()
    with Library.open(folder / "blue") as blue, Library.open(folder / "red") as red:
        before = blue.search(like="0.jpg").results(None)
        red.clear_cache(everything=False)
        assert (with_thumbnails(red), with_thumbnails(blue)) == (1, 13)
        assert blue.index().read == 0
        assert blue.search(like="0.jpg").results(None) == before


def test_a_vector_file_that_was_cut_short_is_rebuilt(library, home):
    [file] = (home / "cache").glob("*.vectors")
    file.write_bytes(file.read_bytes()[:100])
    assert library.index().read == 36
    assert len(library.snapshots.current().ids) == 36
