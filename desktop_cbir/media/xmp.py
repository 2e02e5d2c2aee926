"""Keywords and facts in an XMP packet.

The packet is edited as XML, so whatever this program does not understand stays as it was.
"""

from collections.abc import Collection, Iterable
from typing import cast

from lxml import etree

from desktop_cbir.base.text import tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.media.keywords import Keywords, levels

_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "xml": "http://www.w3.org/XML/1998/namespace",
}
FLAT, PATHS, DIGIKAM = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
# A region's members may be attributes or elements. Pets and points of focus are regions too.
_FACES = {
    "mwg-rs:Regions": etree.XPath(
        """.//mwg-rs:RegionList/*/rdf:li[not((.//@mwg-rs:Type | .//mwg-rs:Type)[. != 'Face'])]
           /descendant-or-self::*[@mwg-rs:Name or mwg-rs:Name]""",
        namespaces=_NAMESPACES,
    ),
    "MP:RegionInfo": etree.XPath(
        ".//*[@MPReg:PersonDisplayName or MPReg:PersonDisplayName]", namespaces=_NAMESPACES
    ),
}
_FACE_NAMES = {"mwg-rs:Regions": "mwg-rs:Name", "MP:RegionInfo": "MPReg:PersonDisplayName"}
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


def _name(prefixed: str) -> str:
    prefix, local = prefixed.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


class Packet:
    """A parsed packet; without `content`, an empty one. Raises `InputError` if it is not XMP."""

    def __init__(self, content: bytes = _EMPTY) -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        try:
            self._root = etree.fromstring(content.lstrip(), parser)
        except etree.XMLSyntaxError as error:
            raise InputError(f"it is not well-formed XML (line {error.lineno})") from None
        if (rdf := next(self._root.iter(_name("rdf:RDF")), None)) is None:
            raise InputError("it holds no XMP")
        self._rdf = rdf
        self._declared = content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<?xml")

    def __bytes__(self) -> bytes:
        tree = self._root.getroottree()
        return etree.tostring(tree, encoding="UTF-8", xml_declaration=self._declared)

    def values(self, field: str) -> list[str]:
        """Return a property's values, whether it is an attribute, plain text or a list."""
        values = []
        for description in self._descriptions():
            values += [text] if (text := description.get(_name(field))) else []
            for element in description.findall(_name(field)):
                items = list(element.iter(_name("rdf:li"))) or [element]
                items.sort(key=lambda item: item.get(_name("xml:lang")) != "x-default")
                values += [item.text for item in items if item.text and item.text.strip()]
        return values

    def fields(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Return some properties' values. Those of a list of regions are its faces' names."""
        return {name: self._faces(name) if name in _FACES else self.values(name) for name in names}

    def keywords(self) -> Keywords:
        """Return the keywords of all three fields."""
        paths = self.values(PATHS)
        # A slash within a level looks like a separator to digiKam. The other list settles it.
        known = {tidy_tag(path.replace("/", "|")) for path in paths}
        slashed = (tidy_tag(path.replace("/", "|")) for path in self.values(DIGIKAM))
        return Keywords.of(self.values(FLAT), paths + [p for p in slashed if p not in known])

    def merge(self, tags: Collection[str], removed: Collection[str]) -> bool:
        """Add `tags`, take out `removed`, and keep all else. Return whether anything changed."""
        ordered = sorted(tags)
        changed = self._update(PATHS, ordered, set(removed))
        if self._descriptions_with(DIGIKAM):
            slashed = [tag.replace("|", "/") for tag in ordered]
            changed |= self._update(DIGIKAM, slashed, {tag.replace("|", "/") for tag in removed})
        unwanted = {*removed, *levels(removed)} - levels(self.keywords().paths).keys()
        return self._update(FLAT, levels(ordered), unwanted) or changed

    def _faces(self, field: str) -> list[str]:
        name = _name(_FACE_NAMES[field])
        regions = cast(list[etree._Element], _FACES[field](self._rdf))
        return [region.get(name) or region.findtext(name) or "" for region in regions]

    def _descriptions(self) -> list[etree._Element]:
        return self._rdf.findall(_name("rdf:Description"))

    def _descriptions_with(self, field: str) -> list[etree._Element]:
        name = _name(field)
        return [d for d in self._descriptions() if name in d.attrib or d.find(name) is not None]

    def _update(self, field: str, wanted: Iterable[str], unwanted: set[str]) -> bool:
        before, wanted = self.values(field), list(wanted)
        unwanted = unwanted.difference(wanted)
        after = [value for value in before if tidy_tag(value) not in unwanted]
        present = set(map(tidy_tag, after))
        after += [value for value in dict.fromkeys(wanted) if value not in present]
        if after != before:
            self._replace(field, after)
        return after != before

    def _replace(self, field: str, values: list[str]) -> None:
        name, prefix = _name(field), field.partition(":")[0]
        holders = self._descriptions_with(field)
        for description in holders:
            if name in description.attrib:
                del description.attrib[name]
            for old in description.findall(name):
                description.remove(old)
        if not values:  # Some programs read an empty list as one empty keyword.
            return
        home = next(iter(holders or self._descriptions()), None)
        if home is None:
            home = etree.SubElement(self._rdf, _name("rdf:Description"), {_name("rdf:about"): ""})
        element = etree.SubElement(home, name, nsmap={prefix: _NAMESPACES[prefix]})
        items = etree.SubElement(element, _name("rdf:Seq" if field == DIGIKAM else "rdf:Bag"))
        for value in values:
            etree.SubElement(items, _name("rdf:li")).text = value
        etree.indent(element, space=" ", level=3)
        element.tail = "\n  "
