"""Chips and completions at 100,000 photos, against a round on the same library."""

import random
from datetime import datetime, timedelta

from desktop_cbir.media.dates import Dated
from desktop_cbir.media.facts import Facts
from desktop_cbir.media.gazetteer import gazetteer
from tests.benchmarks.measuring import Figure, seconds
from tests.benchmarks.perturbed import perturbed
from tests.benchmarks.rounds import ratio, round_seconds, starts


def give_facts(library):
    """Every photo gets a date, a place and a camera; some get people, a caption and a tag."""
    catalogue, draws = library._catalogue, random.Random(0)
    locate = gazetteer(catalogue.cache.file.path.parent).locate
    spots = [(draws.uniform(44, 52), draws.uniform(0, 20)) for _ in range(499)] + [(38.71, -9.14)]
    places = [
        (f"{s.country}|{s.region}|{s.town}", s.other_names) for s in (locate(*p) for p in spots)
    ]
    ids = library.browser.files().tolist()
    with catalogue.database.transaction():
        for number, photo in enumerate(ids):
            place, others = places[number // 200 % 500]
            facts = Facts(
                *(
                    Dated(datetime(2010, 1, 1) + timedelta(hours=number)),
                    spots[number // 200 % 500],
                ),
                *(place, others, f"Maker X-T{number // 5000}"),
                rating=number % 6,
                caption=f"Day {number // 24} of the journey" if number % 4 == 0 else None,
                people=(f"Person {draws.randrange(200)}",) * (number % 3 == 0),
            )
            catalogue.facts.record(photo, facts)
    library.editor.add((photo, f"Words|Tag {photo % 1000}") for photo in ids[::5])


def run():
    with perturbed(100_000) as library:
        give_facts(library)
        round_ = round_seconds(library, starts(library, 2))
        first = seconds(lambda: library.completions("tram Li"), 1)
        yield ratio("The first completion after a change / a round", first, round_)
        for text in "tram Li", "person:", "t":
            took = seconds(lambda text=text: library.completions(text), 5)
            yield ratio(f"Completing “{text}” / a round", took, round_, at_most=1)
        for text in "Lisbon", "2019", "Germany", "X-T3", "Person 7", "rating:4", "text:journey":
            assert library.chips(text)

            def answer(text=text):
                [term] = library.searching.parser().parse(text).terms
                facts = library.searching.facts
                assert len(facts.certain(term)) + len(facts.tagged(term.tags)[0])

            yield ratio(
                f"The chip “{text}” and its photos / a round", seconds(answer, 5), round_, at_most=1
            )
        whole = seconds(lambda: library.search(text="Germany 2015").results(200), 5)
        yield Figure("A whole search for “Germany 2015” / a round", whole / round_)
