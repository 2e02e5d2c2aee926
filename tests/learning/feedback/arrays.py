"""Made-up libraries in memory, and the pipeline's steps on them."""

import numpy as np

from desktop_cbir.learning.feedback.candidates import Candidates
from desktop_cbir.learning.feedback.features import Features
from desktop_cbir.learning.feedback.training import TrainingSet
from desktop_cbir.learning.feedback.weights import weigh
from desktop_cbir.learning.feedback.witnesses import choose_witnesses
from desktop_cbir.vectors import codecs
from desktop_cbir.vectors.channel import Channel
from desktop_cbir.vectors.index import ShortCodes


def channel_of(vectors, sizes=None, locations=None):
    """Return the channel of (n, d) vectors, in bags of `sizes` or else of one each."""
    sizes = np.ones(len(vectors), int) if sizes is None else np.asarray(sizes)
    codec = codecs.Bytes if locations is None else codecs.HalfBytes
    return Channel(codec, codecs.pack(vectors, locations), np.arange(len(vectors)), sizes)


def taught(channels, liked=(), disliked=(), words=None, indexes=None, listed=True):
    """Return the marks and the candidates, for a channel of wholes and any one of parts."""
    rows = np.array([*liked, *disliked], np.int64)
    relevant = np.arange(len(rows)) < len(liked)
    chosen = [
        choose_witnesses(each, each.bags(rows), relevant, None, np.ones_like(each.mean))
        for each in channels
    ]
    features = Features([each for each, _ in chosen], weigh(chosen, relevant, None, 0.05).shares)
    vectors = features.join(lambda at: chosen[at][1])
    unmarked = ~np.isin(np.arange(len(features)), rows)
    indexes = indexes or list(map(ShortCodes, channels))
    return (
        TrainingSet(vectors, relevant, rows, np.zeros(len(rows), bool)),
        Candidates(features, indexes, unmarked, unmarked & listed, words),
    )
