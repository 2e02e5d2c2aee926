import numpy as np
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from desktop_cbir.base.arrays import sigmoid
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.annotation import region_model
from desktop_cbir.learning.annotation.region_model import Examples, RegionModel
from desktop_cbir.learning.annotation.region_space import Bags, RegionSpace

WORDS = 4


def scenes(count, seed):
    """Return photos of two subjects each, in one region apiece, and which subjects those are."""
    random = np.random.default_rng(seed)
    subjects = np.array([random.permutation(WORDS)[:2] for _ in range(count)])
    regions = 4 * np.eye(12)[subjects] + random.normal(size=(count, 2, 12))
    return Bags.of([np.vstack([pair.mean(0), pair]) for pair in regions]), subjects


def truth(subjects):
    return np.eye(WORDS, dtype=np.float32)[subjects].sum(1)


def trained(bags, given, denied=None, mining=True):
    denied = np.zeros_like(given) if denied is None else denied
    examples = Examples(bags, csr_array(given), csr_array(denied))
    return RegionModel(RegionSpace(bags, given.any(1).sum(), UNWATCHED), examples, mining=mining)


def test_a_mean_shrinks_less_as_its_regions_grow():
    regions = region_model.SHRINKAGE * np.array([1.0, 9.0])
    assert_allclose(region_model.shrunken_means(2 * regions[:, None], regions), [[1], [1.8]])


def test_a_spread_is_even_and_never_repeats():
    assert region_model.spread(10, 4).tolist() == [0, 2, 5, 7]
    assert region_model.spread(2, 4).tolist() == [0, 1]
    assert region_model.spread(0, 4).tolist() == []


def test_calibration_recovers_the_rule_that_made_the_outcomes():
    random = np.random.default_rng(0)
    odds, priors = random.normal(0, 3, (2, 20_000))
    right = random.random(len(odds)) < sigmoid(0.5 * odds + 0.3 * priors - 1)
    assert_allclose(region_model.calibrate(odds, priors, right), [0.5, 0.3, -1], atol=0.06)


def test_calibration_without_evidence_changes_nothing():
    assert_allclose(region_model.calibrate(np.zeros(0), np.zeros(0), np.zeros(0, bool)), [1, 0, 0])


def test_words_of_whole_photos_are_traced_to_their_regions():
    (bags, subjects), (new, wanted) = scenes(300, 0), scenes(100, 1)
    model = trained(bags, truth(subjects))
    words = model.region_posteriors(new).argmax(1).reshape(-1, 3)[:, 1:]
    assert (words == wanted).mean() > 0.6  # Knowing only the photo's two words would give 0.5.
    assert ((model.scores(new)[1] > 0.5) == truth(wanted)).mean() > 0.9


def test_tags_that_cannot_be_learned_get_the_confidence_of_chance():
    given = truth(scenes(300, 5)[1])
    confidences = trained(scenes(300, 0)[0], given).scores(scenes(100, 1)[0])[1]
    assert np.abs(confidences - 0.5).mean() < 0.08


def test_mining_draws_a_word_towards_untagged_photos_unless_they_were_denied_it():
    bags, subjects = scenes(120, 0)
    given, untagged = truth(subjects), np.arange(20, 120)
    alike = untagged[given[untagged, 0] > 0]
    given[untagged] = 0
    denied = np.zeros_like(given)
    denied[alike, 0] = 1
    models = trained(bags, given), trained(bags, given, mining=False), trained(bags, given, denied)
    mined, plain, refused = (model.scores(bags.take(alike))[0][:, 0].mean() for model in models)
    assert mined > plain > refused
