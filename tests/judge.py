"""ExifTool as the other program: it writes what tests read, and reads what they write."""

import hashlib
import json
import shutil
import subprocess
import sys

import pytest

KEYWORD_FIELDS = ("Subject", "HierarchicalSubject", "TagsList", "Keywords", "XPKeywords")
KEYWORD_FIELDS += ("LastKeywordXMP", "CatalogSets", "Categories")
KEYWORD_FIELDS += tuple(
    f"HierarchicalKeywords{depth}{end}" for depth in "12" for end in ("", "Applied")
)


def exiftool(*arguments):
    """Run ExifTool, and return what it prints."""
    if sys.platform == "win32" and not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed.")
    done = subprocess.run(["exiftool", *map(str, arguments)], capture_output=True)
    assert done.returncode == 0 or done.stdout.startswith(b"["), done.stderr
    return done.stdout


def write(path, *assignments):
    """Change a file's metadata, or create a sidecar."""
    exiftool("-overwrite_original", *assignments, path)


def fields(*paths):
    """Return all that each file holds, binary fields too, by "Group:Name"."""
    options = ["-json", "-a", "-u", "-b", "-n", "-G1", "--System:all", "--ExifTool:all"]
    found = {each.pop("SourceFile"): each for each in json.loads(exiftool(*options, *paths))}
    return [found[path.as_posix()] for path in paths]


def values(found, name):
    """Return a list field's values as a set of text."""
    value = found.get(name, [])
    return set(map(str, value if isinstance(value, list) else [value]))


def keywords(path):
    """Return a file's flat and its hierarchical XMP keywords."""
    [found] = fields(path)
    return values(found, "XMP-dc:Subject"), values(found, "XMP-lr:HierarchicalSubject")


def all_but_keywords(found):
    """Return the fields that writing keywords must not change."""
    return {k: v for k, v in found.items() if k.partition(":")[2] not in KEYWORD_FIELDS}


def sidecar(path, flat=(), paths=(), digikam=(), extra="", rating=4):
    """Write a sidecar as another program would."""

    def bag(name, words):
        items = "".join(f"<rdf:li>{word}</rdf:li>" for word in words)
        return f"<{name}><rdf:Bag>{items}</rdf:Bag></{name}>" if words else ""

    path.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:lr="http://ns.adobe.com/lightroom/1.0/" xmlns:digiKam="http://www.digikam.org/ns/1.0/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:darktable="http://darktable.sf.net/"
 xmp:Rating="{rating}">
{bag("dc:subject", flat)}{bag("lr:hierarchicalSubject", paths)}{bag("digiKam:TagsList", digikam)}
{extra}</rdf:Description></rdf:RDF></x:xmpmeta>""",
        encoding="utf-8",
    )
    return path


def digests(folder):
    """Return a hash of every file under a folder, hidden ones too, by relative path."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        p.relative_to(folder).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest() for p in files
    }


def tags(library):
    """Return the tagged photos' tags, by path."""
    return {photo.path: set(photo.tags) for photo in library.photos() if photo.tags}
