import numpy as np
import pytest
from scipy.sparse import csr_array

from desktop_cbir.base.arrays import unit
from desktop_cbir.base.tasks import UNWATCHED
from desktop_cbir.learning.annotation import learner
from desktop_cbir.learning.annotation.background import presumed_negatives
from desktop_cbir.learning.annotation.learner import Learner, Views, coherence, votes
from desktop_cbir.learning.annotation.words import Words

KINDS = 8


def photos(kinds, seed=0, noise=0.15):
    scatter = np.random.default_rng(seed).standard_normal((len(kinds), 32), np.float32)
    return unit(np.eye(32, dtype=np.float32)[kinds] + noise * scatter)


def trained(vectors, labels, words=None):
    table = csr_array(labels.astype(np.float32))
    return Learner(lambda rows: Views(vectors[rows], vectors[rows]), table, words, UNWATCHED)


def confidences(model, vectors, rows=None):
    rows = np.full(len(vectors), -1) if rows is None else rows
    return model.confidences(Views(vectors, vectors), rows, UNWATCHED)


@pytest.mark.parametrize("each", [1, 2, 30])
def test_photos_get_the_tag_of_their_kind(each):
    kinds, asked = np.arange(KINDS * each) % KINDS, np.arange(200) % KINDS
    found = confidences(trained(photos(kinds), np.eye(KINDS)[kinds]), photos(asked, 1))
    assert np.mean(found.argmax(1) == asked) > 0.9


def test_parts_count_only_for_a_tag_whose_photos_are_unlike_as_wholes():
    vectors, library = photos([0, 0, 0, 1, 2, 3]), photos(np.arange(320) % 32, 1)
    alike = np.array([coherence(each, library) for each in np.split(vectors, 2)])
    labels = csr_array(np.eye(2, dtype=np.float32).repeat(3, 0))
    model = Learner(
        lambda rows: Views(vectors[rows], vectors[rows]), labels, None, UNWATCHED, alike
    )
    seen = Views(library[:1], library[:1], sighted=lambda: np.full((1, 2), 2, np.float32))
    [gains] = model.confidences(seen, np.array([-1]), UNWATCHED) / confidences(model, library[:1])
    assert gains[0] == pytest.approx(1) and gains[1] > 1.2


def test_confidence_follows_how_often_a_suggestion_is_right():
    kinds, asked = np.arange(1200) % KINDS, np.arange(3000) % KINDS
    model = trained(photos(kinds, noise=0.45), np.eye(KINDS)[kinds])
    found, right = confidences(model, photos(asked, 1, 0.45)), np.eye(KINDS)[asked]
    for low in 0.3, 0.5, 0.7:
        band = (low < found) & (found < low + 0.2)
        assert right[band].mean() == pytest.approx(found[band].mean(), abs=0.08)


def test_a_tag_left_off_half_its_photos_is_suggested_for_them():
    kinds = np.arange(800) % KINDS
    labels = np.eye(KINDS)[kinds] * (np.arange(800) < 400)[:, None]
    vectors = photos(kinds)
    found = confidences(trained(vectors, labels), vectors[400:], np.arange(400, 800))
    assert np.median(found[np.arange(400), kinds[400:]]) > 0.7


def test_an_example_does_not_vouch_for_its_own_tag():
    kinds = np.arange(240) % KINDS
    vectors, labels = photos(kinds), np.eye(KINDS)[kinds]
    labels[0, 1] = 1
    assert confidences(trained(vectors, labels), vectors[:1], np.array([0]))[0, 1] < 0.02


def test_neighbourhoods_agree_with_the_exact_model(monkeypatch):
    kinds, asked = np.arange(640) % KINDS, np.arange(200) % KINDS
    vectors, labels, new = photos(kinds), np.eye(KINDS)[kinds], photos(asked, 1)
    exact = confidences(trained(vectors, labels), new)
    for name, size in ("_MOST_IN_ONE", 100), ("_NEIGHBOURHOOD", 130), ("_MARGIN", 60):
        monkeypatch.setattr(learner, name, size)
    model = trained(vectors, labels)
    assert 0 < np.abs(confidences(model, new) - exact).mean() < 0.02
    assert np.mean(confidences(model, vectors, np.arange(640)).argmax(1) == kinds) > 0.97


def test_a_private_word_is_learned_from_its_examples_and_not_its_text():
    kinds = np.arange(12) % 4
    library = photos(np.arange(400) % KINDS, 2)
    # The text of tag 0 describes kind 7; the others describe their own examples.
    words = Words.among(20 * np.eye(32, dtype=np.float32)[[7, 1, 2, 3]], library)
    model = trained(photos(kinds), np.eye(4)[kinds], words)
    assert model.trust.tolist() == [0, 1, 1, 1]
    found = confidences(model, library)[:, 0]
    assert np.median(found[0::KINDS]) > 0.5 > 0.1 > np.median(found[7::KINDS])


def test_votes_go_to_the_nearest_examples():
    shares = votes(np.array([[1, 0.5]]), csr_array(np.eye(2)))
    np.testing.assert_allclose(shares, [[256 / 257, 1 / 257]])


def test_only_photos_unlike_any_tagged_one_become_background():
    kinds = np.arange(400) % KINDS
    far = presumed_negatives(
        photos(np.zeros(10, int), noise=0.1), photos(kinds, 1, noise=0.1), 1, 0.025
    )
    assert len(far) > 20 and 0 not in kinds[far]


def test_a_fair_sample_needs_no_background():
    kinds = np.arange(400) % KINDS
    assert len(presumed_negatives(photos(kinds), photos(kinds, 1), KINDS, 0.01)) == 0
