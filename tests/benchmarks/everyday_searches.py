"""How many everyday searches are read as they were meant.

A language model wrote everyday_searches.tsv and its labels, given the names in `household` and
with no sight of the parser. A reading is right if it has the same terms in the same logical form.
Words about the picture are compared without letter case, articles and prepositions.
"""

import csv
import json
import shutil
from pathlib import Path

from desktop_cbir import InputError, Library
from desktop_cbir.base.text import plain_words
from desktop_cbir.search.expression import Term
from desktop_cbir.search.parsing.language import user_language
from tests.benchmarks.measuring import SCRATCH, Figure, use_home
from tests.search import household

SEARCHES = Path(__file__).with_suffix(".tsv")


def joined(operator, parts):
    flat = {p for part in parts for p in (part[1] if part[0] == operator else [part])}
    return next(iter(flat)) if len(flat) == 1 else (operator, frozenset(flat))


def term(library, kind, value, is_negated):
    key = plain_words(value)
    if kind == "words":
        small = "filler", "preposition"
        key = " ".join(w for w in key.split() if user_language().entry(w, "words") not in small)
    elif kind == "place":
        key = frozenset(library._catalogue.facts.places_named(value))
    elif kind in ("tag", "person", "camera"):  # A prefix may give a part of the name.
        known = {
            "camera": [" ".join(dict.fromkeys(" ".join(c).split())) for c in household.CAMERAS]
        }
        names = known.get(kind) or [tag.rpartition("|")[2] for tag in household.TAGS]
        words = set(plain_words(value.rpartition("|")[2]).split())
        key = frozenset(name for name in names if words <= set(plain_words(name).split())) or key
    elif kind in ("name", "folder", "file"):
        kind, key = "name", key.removesuffix(" jpg")
    return {"is": "property"}.get(kind, kind), key, is_negated


def meant(library, label, is_negated=False):
    if isinstance(label, str):
        return term(library, *label.split(":", 1), is_negated)
    if label[0] == "not":
        return meant(library, label[1], not is_negated)
    operator = "or" if (label[0] == "or") != is_negated else "and"
    return joined(operator, [meant(library, part, is_negated) for part in label[1:]])


def read(library, part):
    if not isinstance(part, Term):
        return joined("or" if part.is_any else "and", [read(library, each) for each in part.parts])
    values = list(map(household.days, part.periods)) or [part.chip.value]
    terms = [term(library, part.chip.kind, value, part.is_negated) for value in values]
    return joined("and" if part.is_negated else "or", terms)


def misread(library, searches):
    with searches.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    wrong = []
    for row in rows:
        with household.in_locale(row["locale"]):
            try:
                ours = read(library, library.searching.parse(row["search"]).expression)
                if ours != meant(library, json.loads(row["meaning"])):
                    wrong.append(f"{row['search']} -> {household.reading(library, row['search'])}")
            except InputError as error:
                wrong.append(f"{row['search']} -> {error}")
    return wrong, len(rows)


def run(searches=SEARCHES):
    for folder in use_home("household"), SCRATCH / "household-photos":
        shutil.rmtree(folder, ignore_errors=True)
    with Library.open(household.fill(folder), "classic") as library:
        library.index()
        household.tag(library)
        wrong, count = misread(library, searches)
    detail = "".join(f"\n    {line}" for line in wrong)
    yield Figure(f"Of {count} searches, read as meant", 1 - len(wrong) / count, 0.95, detail=detail)
