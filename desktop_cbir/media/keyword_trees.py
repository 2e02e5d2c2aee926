"""The two fields that keep a hierarchy as nested XML: ACDSee's categories, and MWG's keywords."""

from collections.abc import Iterable, Iterator

from lxml import etree

MWG = "http://www.metadataworkinggroup.com/schemas/keywords/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_KEYWORD, _APPLIED, _CHILDREN = (f"{{{MWG}}}{name}" for name in ("Keyword", "Applied", "Children"))
_ITEM, _BAG, _STRUCTURE = f"{{{RDF}}}li", f"{{{RDF}}}Bag", {f"{{{RDF}}}parseType": "Resource"}


def read_categories(text: str) -> list[str]:
    """Return the paths that are assigned."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(text.encode(), parser)
    return [
        "|".join(above.text or "" for above in [node, *node.iterancestors("Category")][::-1])
        for node in (() if root is None else root.iter("Category"))
        if node.get("Assigned") == "1"
    ]


def write_categories(paths: list[str]) -> str:
    """Return the text for which `read_categories` gives these paths."""
    nodes = {"": etree.Element("Categories")}
    for parent, path, level in _branches(paths):
        nodes[path] = etree.SubElement(nodes[parent], "Category", Assigned=f"{path in paths:d}")
        nodes[path].text = level
    return etree.tostring(nodes[""], encoding="unicode")


def read_mwg(field: etree._Element) -> list[str]:
    """Return the paths that are applied. Unless it says otherwise, a last level is."""

    def member(item: etree._Element, name: str) -> str:
        holders = item, *item.findall(f"{{{RDF}}}Description")
        return "".join(holder.get(name) or holder.findtext(name) or "" for holder in holders)

    return [
        "|".join(member(above, _KEYWORD) for above in [item, *item.iterancestors(_ITEM)][::-1])
        for item in field.iter(_ITEM)
        if (member(item, _APPLIED) or str(item.find(f".//{_ITEM}") is None)).lower() == "true"
    ]


def write_mwg(field: etree._Element, paths: list[str]) -> None:
    """Fill an empty field with these paths."""
    field.attrib.update(list(_STRUCTURE.items()))
    bags = {"": etree.SubElement(etree.SubElement(field, f"{{{MWG}}}Hierarchy"), _BAG)}
    items: dict[str, etree._Element] = {}
    for parent, path, level in _branches(paths):
        if parent not in bags:
            bags[parent] = etree.SubElement(etree.SubElement(items[parent], _CHILDREN), _BAG)
        items[path] = etree.SubElement(bags[parent], _ITEM, _STRUCTURE)
        etree.SubElement(items[path], _KEYWORD).text = level
        etree.SubElement(items[path], _APPLIED).text = str(path in paths)


def _branches(paths: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Yield each node once, after its parent: the parent's path, its own, and its last level."""
    split = [path.split("|") for path in paths]
    for node in dict.fromkeys(tuple(p[: n + 1]) for p in split for n in range(len(p))):
        yield "|".join(node[:-1]), "|".join(node), node[-1]
