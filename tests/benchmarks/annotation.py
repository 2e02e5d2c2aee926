"""Suggested tags: their quality on the Corel sets, what review teaches, and how both scale."""

import hashlib
import statistics
import time
from itertools import pairwise

import numpy as np

from desktop_cbir.base.tasks import Task
from desktop_cbir.catalogue.labels import ACCEPTED, TYPED
from desktop_cbir.evaluation.annotation import Trial, evaluate, evidence_of, plan_trial
from desktop_cbir.evaluation.truth import read_truth
from desktop_cbir.records import SHOWN_CONFIDENCE
from tests.benchmarks.annotation_libraries import corel, made_up, vectors_of
from tests.benchmarks.measuring import Figure, peak_memory, seconds

BATCH = 20


def f1(name, measures, at_least=None):
    m = measures
    detail = f"P {m.precision:.3f} R {m.recall:.3f} N+ {m.recalled}"
    detail += f" mAP {m.mean_average_precision:.3f} calibration {m.calibration or 0:.3f}"
    return Figure(f"{name}: F1", m.f1, at_least, detail=detail)


def reworded(words_by_photo, rewrite):
    return {photo: rewrite(words) for photo, words in words_by_photo.items()}


def coded(trial):
    def codes(words):
        return ["k" + hashlib.sha256(word.encode()).hexdigest()[:6] for word in words]

    return Trial(reworded(trial.taught, codes), reworded(trial.tested, codes))


def half_forgotten(trial):
    random = np.random.default_rng(0)
    taught = reworded(trial.taught, lambda words: [w for w in words if random.random() < 0.5])
    return Trial(taught, trial.tested)


def classic_quality():
    with corel("corel5k", "classic") as library:
        trial = plan_trial(library)
        yield f1("auto, classic, 4,500 tagged", evaluate(library, trial).measures, 0.32)


def regions_quality():
    with corel("corel5k", "classic") as library:
        m = evaluate(library, plan_trial(library), "regions").measures
    yield Figure("regions, 4,500 tagged: P", m.precision, 0.18)
    yield Figure("regions, 4,500 tagged: R", m.recall, 0.23)
    yield Figure("regions, 4,500 tagged: N+", m.recalled, 113)
    yield Figure("regions, 4,500 tagged: mAP", m.mean_average_precision, 0.24)


def siglip2_quality():
    with corel("corel5k", "siglip2") as library:
        trial = plan_trial(library)
        for name, variant, at_least in [
            ("4,500 tagged", trial, 0.60),
            ("half the tags left out", half_forgotten(trial), None),
            ("450 tagged", trial.thinned(10), 0.50),
            ("450 tagged with codes", coded(trial.thinned(10)), 0.37),
            ("45 tagged", trial.thinned(100), None),
            ("none tagged", trial.thinned(0), 0.44),
        ]:
            yield f1(f"auto, siglip2, {name}", evaluate(library, variant).measures, at_least)


def three_categories(descriptor):
    """Take the categories three at a time, each three as a library, and tag ten photos of each."""
    with corel("corel10k", descriptor) as library:
        categories = read_truth(library).photos_by_label()
        vectors = vectors_of(library, [p for photos in categories.values() for p in photos])
    names = [name for name, photos in categories.items() for _ in photos]
    starts, shares = np.cumsum([0, *map(len, categories.values())]), []
    for start, end in pairwise(starts[::3]):
        words = {f"{n}.jpg": names[row] for n, row in enumerate(range(start, end))}
        taught = {path: [words.pop(path)] for path in list(words)[::10]}
        with made_up(vectors, range(start, end)) as library:
            library.add_tags(taught)
            found = library.suggest(list(words), top=1)
        shares.append(statistics.fmean(found[path][0].tag == words[path] for path in words))
    reached = sum(share >= 0.85 for share in shares)
    detail = f"{reached} of {len(shares)} threes reach it; the worst {min(shares):.3f}"
    name = f"{descriptor}, three categories: top suggestion right"
    yield Figure(name, statistics.fmean(shares), 0.85, detail=detail)


def first_tags(descriptor):
    """Tag ten photos in each of three categories, among all 10,000, and check what is shown."""
    with corel("corel10k", descriptor) as library:
        categories, shown = read_truth(library).photos_by_label(), []
        for first in range(0, len(categories) - 2, 9):
            three = list(categories)[first : first + 3]
            taught = {photo: [name] for name in three for photo in categories[name][::10]}
            suggester = library.suggestions.taught_with(evidence_of(taught))
            for name in three:
                ids, confidences, _ = suggester.candidates(name)
                pairs = np.column_stack([np.isin(ids, categories[name]), confidences])
                shown.append(pairs[confidences >= SHOWN_CONFIDENCE])
    right, confidence = (table := np.concatenate(shown)).mean(0)
    detail = f"mean confidence {confidence:.2f}; {len(table) / len(shown):.0f} shown for each tag"
    yield Figure(f"{descriptor}, 30 tagged of 10,000: shown and right", right, detail=detail)


def training_photos():
    with corel("corel5k", "siglip2") as library:
        taught = plan_trial(library).taught
        return vectors_of(library, list(taught)), list(taught.values())


def tag(library, words, photos):
    pairs = ((n + 1, word) for n in photos for word in words[n % len(words)])
    library._catalogue.labels.add(pairs, TYPED)


def settle(library, words, word, batch):
    """Accept the right photos of a batch and reject the others. Return how many were right."""
    labels = library._catalogue.labels
    right = [photo for photo in batch if word in words[(photo - 1) % len(words)]]
    labels.add(((photo, word) for photo in right), ACCEPTED)
    labels.reject((photo, word) for photo in batch)
    return len(right)


def review(vectors, words):
    """With a tenth of the training photos tagged, review five batches of the 40 commonest tags."""
    with made_up(vectors, range(len(words))) as library:
        tag(library, words, range(0, len(words), 10))
        suggester, fixed, learning = library.suggestions.taught_with(None), 0, 0
        for summary in sorted(suggester.overview(), key=lambda each: -each.having)[:40]:
            first = suggester.candidates(summary.tag)[0][: 5 * BATCH].tolist()
            fixed += sum(summary.tag in words[photo - 1] for photo in first)
            for _ in range(5):
                batch = suggester.candidates(summary.tag)[0][:BATCH].tolist()
                learning += settle(library, words, summary.tag, batch)
    detail = f"{learning} against {fixed} in 4,000 decisions"
    yield Figure("review: photos found, to a fixed order", learning / fixed, 1, detail=detail)


def doubtful_tags():
    """Put a wrong tag on every 15th training photo, and see which tags are doubted."""
    with corel("corel5k", "siglip2") as library:
        words, random = plan_trial(library).taught, np.random.default_rng(0)
        every = [word for each in words.values() for word in each]
        drawn = {photo: every[random.integers(len(every))] for photo in list(words)[::15]}
        wrong = {(photo, word) for photo, word in drawn.items() if word not in words[photo]}
        given = {**words, **{photo: [*words[photo], word] for photo, word in wrong}}
        suggester = library.suggestions.taught_with(evidence_of(given))
        mislabelled = {
            (p, word) for word in set(every) for p in suggester.doubtful(word)[0].tolist()
        }
    detail = f"{len(mislabelled)} doubted; {len(wrong)} planted among {len(every):,}"
    yield Figure(
        "doubtful tags: share that were planted",
        len(mislabelled & wrong) / len(mislabelled),
        detail=detail,
    )
    yield Figure("doubtful tags: share of the planted found", len(mislabelled & wrong) / len(wrong))


def one_stranger():
    """Give one tag to 24 photos of a category, and to one of the category that is most like it."""
    with corel("corel10k", "siglip2") as library:
        categories, snapshot = (
            list(read_truth(library).photos_by_label().values()),
            library.snapshots.current(),
        )
        middles = np.array(
            [
                snapshot.channels[0].vectors.centred(snapshot.rows(each)).mean(0)
                for each in categories
            ]
        )
        found, others = [], []
        for photos, likeness in zip(categories[::3], middles[::3] @ middles.T, strict=True):
            nearest = next(c for c in np.argsort(-likeness) if categories[c] is not photos)
            stranger = categories[nearest][50]
            evidence = evidence_of({photo: ["Kx7"] for photo in [*photos[::4][:24], stranger]})
            doubted = library.suggestions.taught_with(evidence).doubtful("Kx7")[0].tolist()
            found.append(stranger in doubted)
            others.append(len(doubted) - found[-1])
    detail = f"of {len(found)}; {np.mean(others):.2f} right photos are doubted with each"
    yield Figure("one stranger among 24: share found", np.mean(found), detail=detail)


def near_copies(vectors, words):
    """Give every photo a near copy, as RAW files and their JPEGs have, and tag both alike."""
    photos = range(2 * len(words))
    taught = {n + 1: words[n % len(words)] for n in photos if n % 10 == 0}
    tested = {n + 1: words[n] for n in range(len(words)) if n % 10 == 5}
    with made_up(vectors, np.array(photos) % len(words), noise=0.15) as library:
        m = evaluate(library, Trial(taught, tested)).measures
    yield Figure("450 tagged pairs of near copies: calibration", m.calibration or 0)


def next_batch(library, words, suggester, size):
    """Time the batch after a decision, by turns with a feedback round."""
    search, batches, rounds = library.search(like=["0.jpg"]), [], []

    def feedback():
        asked = [match.path for match in search.questions(10)]
        search.mark(relevant=asked[:3], irrelevant=asked[3:])
        search.results(200), search.questions(10)

    for _ in range(9):
        settle(library, words, "water", suggester.candidates("water")[0][:BATCH].tolist())
        batches.append(seconds(lambda: suggester.candidates("water"), 1))
        rounds.append(seconds(feedback, 1))
    batch, round = statistics.median(batches), statistics.median(rounds)
    detail = f"{1000 * batch:.0f} ms against {1000 * round:.0f} ms"
    return Figure(f"next batch at {size:,}, in feedback rounds", batch / round, None, 2, detail)


def growth(vectors, words):
    """Learn from 45% of a library, and suggest five tags for each of the other photos."""
    times, vocabulary = [], sorted({word for each in words for word in each})
    for size in 10_000, 100_000:
        tagged, checks = size * 45 // 100, []
        with made_up(vectors, np.arange(size) % len(words), noise=0.5) as library:
            tag(library, words, range(tagged))
            library.suggestions.taught_with({}).suggest([1], vocabulary=vocabulary)
            suggester = library.suggestions.taught_with(None)
            task = Task(cancel=lambda checks=checks: checks.append(time.process_time()))
            with peak_memory() as peak:
                start = time.process_time()
                suggester.suggest(range(tagged + 1, size + 1), 5, "auto", vocabulary, task)
                times.append(time.process_time() - start)
            yield Figure(f"memory at {size:,}, MB", peak[0], at_most=2000)
            yield Figure(f"longest wait to cancel at {size:,}, s", np.diff([start, *checks]).max())
            yield next_batch(library, words, suggester, size)
    detail = f"{times[0]:.1f}, then {times[1]:.1f} processor seconds"
    yield Figure("time for ten times the photos and tags", times[1] / times[0], None, 12, detail)


def run():
    yield from classic_quality()
    yield from siglip2_quality()
    for descriptor in "classic", "siglip2":
        yield from three_categories(descriptor)
        yield from first_tags(descriptor)
    yield from doubtful_tags()
    yield from one_stranger()
    vectors, words = training_photos()
    for benchmark in review, near_copies, growth:
        yield from benchmark(vectors, words)
    yield from regions_quality()
