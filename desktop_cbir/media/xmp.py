"""Keywords and facts in an XMP packet.

The packet is edited as XML, so whatever this program does not understand stays as it was.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from lxml import etree

from desktop_cbir.base.text import folded, tidy_tag
from desktop_cbir.errors import InputError
from desktop_cbir.media import keyword_trees, xmp_faces
from desktop_cbir.media.face_regions import FaceNames
from desktop_cbir.media.facts import REGIONS, WRITER
from desktop_cbir.media.keyword_fields import (
    CATEGORIES,
    DIGIKAM,
    FLAT,
    MWG,
    PATHS,
    PROGRAMS,
    SEPARATORS,
    XMP_FIELDS,
)
from desktop_cbir.media.keywords import Keywords, levels, tidy, with_slashes

_NAMESPACES = {
    "rdf": keyword_trees.RDF,
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MicrosoftPhoto_1_": "http://ns.microsoft.com/photo/1.0",  # Windows writes both.
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "mwg-kw": keyword_trees.MWG,
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "darktable": "http://darktable.sf.net/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    **xmp_faces.NAMESPACES,
    "xml": "http://www.w3.org/XML/1998/namespace",
}
_PREFIXES = {space: prefix for prefix, space in _NAMESPACES.items()}
_SYNTAX = f"{{{keyword_trees.RDF}}}parseType", f"{{{_NAMESPACES['xml']}}}lang"
EXTENSION = "xmpNote:HasExtendedXMP"
_TRANSLATED = "dc:title", "dc:description"
PEOPLE_SHOWN = "Iptc4xmpExt:PersonInImage"
_LISTS = *XMP_FIELDS, PEOPLE_SHOWN
_EMPTY = f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{_NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


def _name(prefixed: str) -> str:
    prefix, local = prefixed.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local}"


def _prefixed(name: str) -> str:
    space, _, local = name.lstrip("{").rpartition("}")
    return f"{_PREFIXES.get(space, space)}:{local}"


def _leaves(element: etree._Element) -> Iterator[str]:
    for each in element.iter(etree.Element):
        attributes = sorted(each.attrib.items())
        yield from (str(text) for name, text in attributes if name not in _SYNTAX)
        yield from filter(None, [(each.text or "").strip()])


def _entry(field: str, tag: str) -> str:
    return tag.replace("|", SEPARATORS.get(field) or "|")


def _path(field: str, entry: str) -> str:
    return tidy_tag(entry.replace(SEPARATORS.get(field) or "|", "|"))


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
        return {name: self._field(name) for name in names}

    def properties(self) -> dict[str, str]:
        """Return every property but the keywords, by its prefixed name, with its values as text.

        The text is the same whether a value is written as an attribute or as an element.
        """
        found: dict[str, str] = {}
        for description in self._descriptions():
            found |= {_prefixed(str(name)): str(text) for name, text in description.attrib.items()}
            for element in description.iterchildren(etree.Element):
                found[_prefixed(element.tag)] = "\n".join(_leaves(element))
        return {name: text for name, text in found.items() if name not in XMP_FIELDS}

    def keywords(self) -> Keywords:
        """Return the keywords of every field."""
        flat = tidy(self.values(FLAT))
        lists, paths = {FLAT: list(flat)}, list[str]()
        for field in filter(self._descriptions_with, SEPARATORS):
            entries = self._entries(field)
            lists[field] = list(tidy(_path(field, entry) for entry in entries))
            if SEPARATORS[field] == "/":
                # A slash within a level looks like a separator here. The other lists settle it,
                # but Windows puts whole paths among the flat keywords too.
                words = (*paths, *flat) if DIGIKAM in lists else paths
                known = {tidy_tag(word.replace("/", "|")) for word in words if "/" in word}
                paths += [path for path in lists[field] if path not in known]
            else:
                paths += lists[field]
        names = [name for d in self._descriptions() for name in (*d.attrib, *(e.tag for e in d))]
        writers = (
            program
            for program, (_, _, _, sign, _) in PROGRAMS.items()
            if sign and any(str(name).startswith(_name(sign)) for name in names)
        )
        return Keywords(flat, tidy(paths), lists, tuple(writers))

    def merge(
        self, tags: Collection[str], removed: Collection[str], fields: Collection[str] = ()
    ) -> bool:
        """Add `tags`, take out `removed`, and keep all else. Return whether anything changed.

        The tags go into the two usual fields, into each other one that is there, and into `fields`.
        """
        ordered, before = sorted(tags), self.keywords()
        pieces = (each for tag in (*tags, *removed) for each in before.echoes(tag))
        unwanted, changed = {*removed}.union(*pieces), False
        for field in SEPARATORS:
            if field == PATHS or field in fields or field in before.lists:
                changed |= self._update(field, ordered, unwanted)
        unwanted = {*unwanted, *levels(unwanted), *with_slashes(removed)} - levels(
            self.keywords().paths
        ).keys()
        return self._update(FLAT, levels(ordered), unwanted) or changed

    def merge_faces(self, faces: FaceNames) -> bool:
        """Add and remove faces' names, and keep all else. Return whether anything changed."""
        if not faces:
            return False
        changed = xmp_faces.merge(self._rdf, self._home(), faces)
        # Regions hide the people that other sources name, so those are named here too.
        said = {n for f in (xmp_faces.MWG, xmp_faces.MICROSOFT) for n in self._field(f)}
        before = self.values(PEOPLE_SHOWN)
        after = [name for name in before if folded(name) not in faces.removed]
        after += [name for name in faces.unplaced if name not in (*said, *after)]
        if after != before:
            self.replace(PEOPLE_SHOWN, after)
        return changed or after != before

    def take_keywords(self, other: "Packet") -> bool:
        """Move another packet's keywords into this one. Return whether it had any."""
        fields = list(filter(other._descriptions_with, XMP_FIELDS))
        for field in fields:
            self.replace(field, list(dict.fromkeys(self._entries(field) + other._entries(field))))
            other.replace(field, [])
        return bool(fields)

    def _entries(self, field: str) -> list[str]:
        if field == MWG:
            return [p for e in self._rdf.iter(_name(MWG)) for p in keyword_trees.read_mwg(e)]
        if field == CATEGORIES:
            return [p for text in self.values(field) for p in keyword_trees.read_categories(text)]
        return self.values(field)

    def _field(self, name: str) -> list[str]:
        if name in (xmp_faces.MWG, xmp_faces.MICROSOFT):
            return xmp_faces.names(self._rdf, name)
        special = {REGIONS: xmp_faces.regions, WRITER: xmp_faces.writer}
        return special[name](self._rdf) if name in special else self.values(name)

    def _home(self, holders: Sequence[etree._Element] = ()) -> etree._Element:
        """Return the description that is to take a new property."""
        if homes := holders or self._descriptions():
            return homes[0]
        return etree.SubElement(self._rdf, _name("rdf:Description"), {_name("rdf:about"): ""})

    def _descriptions(self) -> list[etree._Element]:
        return self._rdf.findall(_name("rdf:Description"))

    def _descriptions_with(self, field: str) -> list[etree._Element]:
        name = _name(field)
        return [d for d in self._descriptions() if name in d.attrib or d.find(name) is not None]

    def _update(self, field: str, wanted: Iterable[str], unwanted: set[str]) -> bool:
        before = self._entries(field)
        missing = {_path(field, entry): entry for entry in (_entry(field, tag) for tag in wanted)}
        unwanted = {_path(field, _entry(field, tag)) for tag in unwanted} - missing.keys()
        after = [entry for entry in before if _path(field, entry) not in unwanted]
        present = {_path(field, entry) for entry in after}
        after += [entry for path, entry in missing.items() if path not in present]
        if after != before:
            self.replace(field, after)
        return after != before

    def replace(self, field: str, values: list[str]) -> None:
        """Give a property these values, or take it out."""
        name, prefix = _name(field), field.partition(":")[0]
        holders = self._descriptions_with(field)
        for description in holders:
            if name in description.attrib:
                del description.attrib[name]
            for old in description.findall(name):
                prefix = old.prefix or prefix
                description.remove(old)
        if not values:  # Some programs read an empty list as one empty keyword.
            return
        home = self._home(holders)
        # Adobe's toolkit refuses a packet in which a namespace has two prefixes.
        space = _NAMESPACES[field.partition(":")[0]]
        nsmap = {} if space in home.nsmap.values() else {prefix: space}
        element = etree.SubElement(home, name, nsmap=nsmap)
        if field == MWG:
            keyword_trees.write_mwg(element, values)
        elif field == CATEGORIES:
            element.text = keyword_trees.write_categories(values)
        elif field in _TRANSLATED:
            items = etree.SubElement(element, _name("rdf:Alt"))
            etree.SubElement(
                items, _name("rdf:li"), {_name("xml:lang"): "x-default"}
            ).text = values[0]
        elif field not in _LISTS:
            element.text = values[0]
        else:
            items = etree.SubElement(element, _name("rdf:Seq" if field == DIGIKAM else "rdf:Bag"))
            for value in values:
                etree.SubElement(items, _name("rdf:li")).text = value
        etree.indent(element, space=" ", level=3)
        element.tail = "\n  "
