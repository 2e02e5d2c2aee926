"""Whether a landmark is found by the town that a visitor would type. The list is model-made."""

import shutil

from desktop_cbir import Filter, Library
from tests import pictures
from tests.benchmarks.measuring import SCRATCH, Figure, use_home

LANDMARKS = """
Eiffel Tower, Paris, 48.8584, 2.2945; Sacré-Cœur, Paris, 48.8867, 2.3431
Tower Bridge, London, 51.5055, -0.0754; Royal Observatory, London, 51.4769, -0.0005
Colosseum, Rome, 41.8902, 12.4922; Belém Tower, Lisbon, 38.6916, -9.2160
Sagrada Família, Barcelona, 41.4036, 2.1744; Brandenburg Gate, Berlin, 52.5163, 13.3777
Cologne Cathedral, Cologne, 50.9413, 6.9583; Nymphenburg, Munich, 48.1583, 11.5033
Schönbrunn, Vienna, 48.1845, 16.3122; Charles Bridge, Prague, 50.0865, 14.4114
Acropolis, Athens, 37.9715, 23.7257; Hagia Sophia, Istanbul, 41.0086, 28.9802
Atomium, Brussels, 50.8949, 4.3415; Little Mermaid, Copenhagen, 55.6929, 12.5993
Statue of Liberty, New York, 40.6892, -74.0445; Times Square, New York, 40.7580, -73.9855
Golden Gate, San Francisco, 37.8199, -122.4783; Hollywood Sign, Los Angeles, 34.1341, -118.3215
Bellagio, Las Vegas, 36.1126, -115.1767; Christ the Redeemer, Rio de Janeiro, -22.9519, -43.2105
Opera House, Sydney, -33.8568, 151.2153; Senso-ji, Tokyo, 35.7148, 139.7967
Fushimi Inari, Kyoto, 34.9671, 135.7727; Wat Arun, Bangkok, 13.7437, 100.4889
Taj Mahal, Agra, 27.1751, 78.0421; Burj Khalifa, Dubai, 25.1972, 55.2744
Table Mountain, Cape Town, -33.9628, 18.4098; Jemaa el-Fnaa, Marrakech, 31.6258, -7.9891
St Mark's Square, Venice, 45.4341, 12.3388; Alhambra, Granada, 37.1761, -3.5881
Gornergrat, Zermatt, 45.9833, 7.7847; Lakeside, Hallstatt, 47.5622, 13.6493
Blue domes, Oia, 36.4614, 25.3753; Harbour, Vernazza, 44.1350, 9.6820
Spiaggia Grande, Positano, 40.6275, 14.4870; Aiguille du Midi lift, Chamonix, 45.9181, 6.8703
Banff Springs Hotel, Banff, 51.1644, -115.5620; Skyline, Queenstown, -45.0266, 168.6497
Island church, Bled, 46.3623, 14.0900; City walls, Dubrovnik, 42.6414, 18.1064
Monkey Forest, Ubud, -8.5188, 115.2585; Maya ruins, Tulum, 20.2149, -87.4295
Angkor Wat, Siem Reap, 13.4125, 103.8670; Open-air museum, Göreme, 38.6402, 34.8453
Cathedral Rock, Sedona, 34.8200, -111.7932; Lighthouse, Byron Bay, -28.6386, 153.6363
Piazzetta, Portofino, 44.3032, 9.2098; Tate, St Ives, 50.2147, -5.4826
"""


def run():
    rows = [each.split(", ") for line in LANDMARKS.strip().split("\n") for each in line.split("; ")]
    folder = SCRATCH / "places"
    for old in use_home("places-home"), folder:
        shutil.rmtree(old, ignore_errors=True)
    for number, (_, _, *position) in enumerate(rows):
        pictures.save_with(folder / f"{number:02}.jpg", number, None, list(map(float, position)))
    with Library.open(folder, "classic") as library:
        library.index()
        pairs = list(zip(rows, library.photos(), strict=True))
        missed = [
            f"{name} is in {photo.place}"
            for (name, town, *_), photo in pairs
            if photo not in library.photos(Filter(place=town))
        ]
        other = [
            f"{town} as {shown}"
            for (_, town, *_), photo in pairs
            if town not in (shown := (photo.place or "").rpartition("|")[2])
        ]
    yield Figure("Of 50 landmarks, found by town", 50 - len(missed), 47, detail="; ".join(missed))
    yield Figure("Shown under that very name", 50 - len(other), detail="; ".join(other))
