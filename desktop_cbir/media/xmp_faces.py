"""Faces in an XMP packet: the Metadata Working Group's regions, and Microsoft's."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from typing import cast

from lxml import etree

from desktop_cbir.media.face_regions import FaceNames, Region, tidy_name
from desktop_cbir.media.facts import THIS_PROGRAM
from desktop_cbir.media.keyword_trees import RDF
from desktop_cbir.records import Box

Element = etree._Element

NAMESPACES = {
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "rdf": RDF,
}
MWG, MICROSOFT = "mwg-rs:Regions", "MP:RegionInfo"
# A region's members may be attributes or elements. Pets and points of focus are regions too.
_FACES = {
    MWG: ".//mwg-rs:RegionList/*/rdf:li[not((.//@mwg-rs:Type | .//mwg-rs:Type)[. != 'Face'])]",
    MICROSOFT: ".//*[local-name() = 'RegionInfo']//rdf:li",
}
_LIST, _TOOLKIT = ".//mwg-rs:RegionList/*", "{adobe:ns:meta/}xmptk"
_NAMES = {MWG: "mwg-rs:Name", MICROSOFT: "MPReg:PersonDisplayName"}


def names(rdf: Element, field: str) -> list[str]:
    """Return the names in one kind of region."""
    return [name for _, name, _ in _faces(rdf, field) if name]


def writer(rdf: Element) -> list[str]:
    """Return the name that the program which saved the packet last has left, if any."""
    return [str(name) for name in cast(list[str], rdf.xpath("../@*[local-name() = 'xmptk']"))]


def regions(rdf: Element) -> list[str]:
    """Return each named face as JSON: its name, its edges, and the size that it was made for."""
    faces = [(name, box) for _, name, box in _faces(rdf, MWG) if name and box]
    known = {name for name, _ in faces}
    faces += [(n, box) for _, n, box in _faces(rdf, MICROSOFT) if n and box and n not in known]
    return [json.dumps([name, astuple(box), _size(rdf)]) for name, box in faces]


def merge(rdf: Element, home: Element, wanted: FaceNames) -> bool:
    """Bring the regions up to date, in a new list in `home` if need be. Say if they changed."""
    there = [Region(name, box) for _, name, box in _faces(rdf, MWG) if box]
    missing, changed = wanted.lacking(there), False
    for field in _FACES:
        for item, name, box in list(_faces(rdf, field)):
            if wanted.drops(Region(name, box or Box(0, 0, 0, 0))):
                cast(Element, item.getparent()).remove(item)
                changed = True
    if missing and not _find(rdf, _LIST):
        _start_list(rdf, home, wanted.size)
        missing += wanted.kept
    for region in missing:
        _add(_find(rdf, _LIST)[0], region)
    return changed or bool(missing)


def _faces(rdf: Element, field: str) -> Iterator[tuple[Element, str, Box | None]]:
    for item in _find(rdf, _FACES[field]):
        box = None
        with suppress(ValueError, ZeroDivisionError):
            if field == MWG:  # Its x and y are those of the middle.
                x, y, width, height = (float(_member(item, f"stArea:{each}")) for each in "xywh")
                edges = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
                if _member(item, "stArea:unit") == "pixel":
                    edges = [edge / side for edge, side in zip(edges, _size(rdf) * 2, strict=True)]
            else:
                x, y, width, height = map(float, _member(item, "MPReg:Rectangle").split(","))
                edges = [x, y, x + width, y + height]
            box = Box(*edges) if all(map(math.isfinite, edges)) else None
        yield item, tidy_name(_member(item, _NAMES[field])), box


def _size(rdf: Element) -> list[float]:
    with suppress(ValueError, IndexError):
        applied = _find(rdf, ".//mwg-rs:AppliedToDimensions")[0]
        return [float(_member(applied, f"stDim:{each}")) for each in "wh"]
    return [0, 0]


def _start_list(rdf: Element, home: Element, size: tuple[int, int]) -> None:
    if (root := rdf.getparent()) is not None and not names(rdf, MICROSOFT):
        root.set(_TOOLKIT, THIS_PROGRAM)
    for empty in _find(rdf, f"*/{MWG}"):
        cast(Element, empty.getparent()).remove(empty)
    regions = _structure(home, MWG, {})
    sides = {"stDim:w": str(size[0]), "stDim:h": str(size[1]), "stDim:unit": "pixel"}
    _structure(regions, "mwg-rs:AppliedToDimensions", sides)
    _child(_child(regions, "mwg-rs:RegionList"), "rdf:Bag")


def _add(bag: Element, region: Region) -> None:
    left, top, right, bottom = astuple(region.box)
    numbers = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
    area = {f"stArea:{key}": f"{value:.5f}" for key, value in zip("xywh", numbers, strict=True)}
    item = _structure(bag, "rdf:li", {"mwg-rs:Name": region.name, "mwg-rs:Type": "Face"})
    _structure(item, "mwg-rs:Area", area | {"stArea:unit": "normalized"})


def _structure(parent: Element, name: str, members: dict[str, str]) -> Element:
    element = _child(parent, name)
    element.set(f"{{{RDF}}}parseType", "Resource")
    for member, text in members.items():
        _child(element, member).text = text
    return element


def _child(parent: Element, name: str) -> Element:
    """Adobe's toolkit refuses a namespace with two prefixes, so one that is in use is kept."""
    prefix, local = name.split(":")
    space, everything = NAMESPACES[prefix], parent.getroottree().iter(etree.Element)
    used = (p for each in everything for p, uri in each.nsmap.items() if p and uri == space)
    nsmap = {} if space in parent.nsmap.values() else {next(used, prefix): space}
    return etree.SubElement(parent, f"{{{space}}}{local}", nsmap=nsmap)


def _member(element: Element, name: str) -> str:
    return str(element.xpath(f"string(.//@{name} | .//{name})", namespaces=NAMESPACES)).strip()


def _find(element: Element, path: str) -> list[Element]:
    return cast(list[Element], element.xpath(path, namespaces=NAMESPACES))
