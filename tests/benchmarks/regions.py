"""Tian's annotator on Corel5k: the paper's figures, each departure's gain, and how it scales.

With --validation, every ninth training photo is scored in place of the test photos.
"""

import sys

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp

from desktop_cbir import Library
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.descriptors.regions import stored_values
from desktop_cbir.evaluation.annotation import Trial, evaluate, evidence_of, plan_trial
from desktop_cbir.evaluation.annotation_measures import WORDS_PER_PHOTO, measure
from desktop_cbir.indexing.regions import compute_regions, pictures_of, stored
from desktop_cbir.learning.annotation import bayes, region_model
from desktop_cbir.learning.annotation.region_model import Examples, RegionModel, spread
from desktop_cbir.learning.annotation.region_space import (
    Bags,
    RegionSpace,
    in_context,
    reduction,
    whitening,
)
from desktop_cbir.tagging.regions import WEIGHTED_PARTS, RegionTagger
from tests.benchmarks.measuring import DATA, Figure, peak_memory, seconds, use_home


def table(words_by_photo, words):
    return np.array([[word in each for word in words] for each in words_by_photo.values()])


def scored(name, order, confidences, truth):
    chosen = np.zeros_like(truth)
    np.put_along_axis(chosen, np.argsort(-order, 1)[:, :WORDS_PER_PHOTO], True, 1)
    asked = truth.any(0)
    m = measure(chosen[:, asked], confidences[:, asked], truth[:, asked])
    detail = f"P {m.precision:.3f} R {m.recall:.3f} N+ {m.recalled}"
    return Figure(f"{name}: F1", m.f1, detail=f"{detail} mAP {m.mean_average_precision:.3f}")


def tagger_scored(name, library, trial, **options):
    tagger = RegionTagger(
        library._catalogue,
        library.snapshots.current().pictures,
        evidence_of(trial.taught),
        **options,
    )
    unlearned = sorted(evidence_of(trial.tested).keys() - set(tagger.tags))
    order, confidences = (
        np.pad(scores, [(0, 0), (0, len(unlearned))], constant_values=-np.inf)
        for scores in tagger.scores(list(trial.tested))
    )
    return scored(name, order, confidences, table(trial.tested, tagger.tags + unlearned))


def annotate(bags, given, own_variances=False, votes=False, shrunk=False, softened=False):
    """Return the log posteriors of the photos that follow the `given` ones, by equations 1 to 6."""
    taught, tested = (bags.take(p) for p in np.split(np.arange(len(bags)), [len(given)]))
    members = csr_array(given.repeat(taught.counts, 0).T.astype(np.float32))
    sums, counts = members @ taught.rows, members.sum(1)
    means = region_model.shrunken_means(sums, counts) if shrunk else sums / counts[:, None]
    variances = np.full_like(means[:1], region_model.TEMPERATURE if softened else 1)
    if own_variances:  # The floor is one step of the stored bytes.
        variances = np.maximum(members @ taught.rows**2 / counts[:, None] - means**2, 1)
    priors = bayes.log_priors(given.sum(0), len(given))
    priors *= region_model.PRIOR_POWER if softened else 1
    densities = bayes.log_densities(tested.rows.astype(float), means, variances)
    if votes:
        summed = bayes.sum_over_regions(bayes.log_posteriors(densities, priors), tested.counts)
        return summed - logsumexp(summed, 1, keepdims=True)
    return bayes.log_posteriors(bayes.sum_over_regions(densities, tested.counts), priors)


def whitened(bags):
    rows = bags.rows - bags.rows.mean(0)
    return Bags(rows @ whitening(np.cov(rows.T), rows.shape[1], 0), bags.counts)


def without_whole_pictures(bags):
    return Bags(np.delete(bags.rows, bags.starts, 0).astype(np.float32), bags.counts - 1)


def departures(raw, reduced, given, truth):
    """Start from the method as printed, and add one departure at a time."""

    def step(name, bags, **options):
        posteriors = annotate(bags, given, **options)
        return scored(name, posteriors, posteriors, truth)

    yield step("regions, as printed", without_whole_pictures(raw), own_variances=True)
    yield step("+ principal axes, shared variances", whitened(without_whole_pictures(reduced)))
    joined = whitened(Bags(in_context(reduced), reduced.counts))
    yield step("+ the whole picture, as a region and as context", joined)
    lifted = Bags(RegionSpace(reduced, len(given), UNWATCHED)(reduced), reduced.counts)
    yield step("+ likeness to landmarks", lifted)
    yield step("+ one vote for each region", lifted, votes=True)
    yield step("+ shrunken means", lifted, votes=True, shrunk=True)
    yield step("+ softer priors and densities", lifted, votes=True, shrunk=True, softened=True)


def growth(reduced, given):
    """Train on ten times the photos, made by perturbing the reduced regions."""
    random, times = np.random.default_rng(0), []
    tagged, untagged = (reduced.take(p) for p in np.split(np.arange(len(reduced)), [len(given)]))

    def perturbed():
        noise = 0.05 * random.standard_normal(tagged.rows.shape, np.float32)
        return Bags((tagged.rows + noise).astype(np.float16), tagged.counts)

    def train(bags, labels):
        space = RegionSpace(
            bags.take(spread(len(bags), 5000)), len(bags) - len(untagged), UNWATCHED
        )
        RegionModel(space, Examples(bags, labels, csr_array(labels.shape)))

    for copies in 1, 10:
        bags = Bags.joined([*(perturbed() for _ in range(copies)), untagged])
        labels = csr_array(np.tile(given, (copies, 1)), dtype=np.float32)
        labels.resize(len(bags), given.shape[1])
        with peak_memory() as peak:
            times.append(seconds(lambda bags=bags, labels=labels: train(bags, labels), repeats=1))
    detail = f"{times[0]:.1f} s, then {times[1]:.1f} s"
    yield Figure("regions: time for 10 times the tags", times[1] / times[0], None, 15, detail)
    yield Figure("regions: memory for 10 times the tags, MB", peak[0], at_most=2000)


def headline(library, trial):
    m = evaluate(library, trial, "regions").measures
    yield Figure("regions: P", m.precision, at_least=0.18)
    yield Figure("regions: R", m.recall, at_least=0.23)
    yield Figure("regions: N+", m.recalled, at_least=113)
    yield Figure("regions: mAP", m.mean_average_precision, at_least=0.24)
    yield Figure("regions: P of the 49 best words", m.best_precision)
    yield Figure("regions: R of the 49 best words", m.best_recall)
    yield Figure("regions: mAP of the recalled words", m.recalled_average_precision)
    if m.calibration is not None:
        yield Figure("regions: calibration", m.calibration)


def run(validation=False):
    use_home("corel")
    with Library.open(DATA / "corel5k", descriptor="classic") as library:
        library.index()
    library = Library.open(DATA / "corel5k", "classic")
    try:
        trial = plan_trial(library)
        if validation:
            tested = dict(list(trial.taught.items())[::9])
            trial = Trial({p: w for p, w in trial.taught.items() if p not in tested}, tested)
        photos = [*trial.taught, *trial.tested]
        compute_regions(library._catalogue, photos)
        yield from headline(library, trial)

        batches = stored(library._catalogue, pictures_of(library._catalogue, photos), UNWATCHED)
        raw = Bags.of([stored_values(item) for _, items in batches for item in items])
        yield Figure("regions in a photo", raw.counts.mean() - 1)
        reduced = Bags(reduction(raw, WEIGHTED_PARTS, UNWATCHED)(raw.rows), raw.counts)
        words = sorted(evidence_of(trial.taught))
        given = table(trial.taught, words)
        yield from departures(raw, reduced, given, table(trial.tested, words))
        yield tagger_scored("+ a class for the library at large", library, trial, mining=False)
        yield tagger_scored("+ Algorithm 1", library, trial)
        yield tagger_scored("the five largest regions", library, trial, largest_regions=True)
        few = trial.thinned(10)
        yield tagger_scored("a tenth tagged, without Algorithm 1", library, few, mining=False)
        yield tagger_scored("a tenth tagged, with Algorithm 1", library, few)
        yield from growth(reduced, given)
    finally:
        library.close()


if __name__ == "__main__":
    for figure in run("--validation" in sys.argv):
        print(figure, flush=True)
