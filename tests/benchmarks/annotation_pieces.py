"""What each piece of the `auto` tagger adds, on Corel5k's training photos alone.

Run it with python -m tests.benchmarks.annotation_pieces.
"""

from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

from desktop_cbir.evaluation.annotation import Trial, evaluate, evidence_of, plan_trial
from desktop_cbir.learning.annotation import calibration, learner, ranking
from desktop_cbir.tagging import taggers, vectors
from tests.benchmarks.annotation import f1, half_forgotten
from tests.benchmarks.annotation_libraries import corel
from tests.benchmarks.measuring import Figure

NO_COOCCURRENCE = patch.object(taggers, "Cooccurrence", lambda _: None)
WITHOUT = {
    "everything": nullcontext(),
    "no colour and texture": patch.object(vectors, "_CLASSIC_SHARE", 0.0),
    "no text for tags with examples": patch.object(learner, "trust", np.zeros_like),
    "no votes": patch.object(learner, "votes", lambda *_: 0.1),
    "no fitted confidence": patch.object(calibration, "_STEPS", 0),
    "no completeness": patch.object(calibration, "_COMPLETENESS_STRENGTH", 1e12),
    "no reach": patch.object(ranking, "_REACH_POWER", 0),
    "no rarity": patch.object(ranking, "_RARITY_POWER", 0),
    "neighbourhoods of 1,000": patch.multiple(
        learner, _MOST_IN_ONE=1000, _NEIGHBOURHOOD=1000, _MARGIN=333
    ),
}


def cooccurrence():
    """Take one tag off every fifth photo, and see how often it is the first to be suggested."""
    with corel("corel5k", "classic") as library:
        words, random = dict(plan_trial(library).taught), np.random.default_rng(0)
        hidden = {p: random.choice(words[p]) for p in list(words)[::5] if len(words[p]) > 1}
        words |= {p: [w for w in words[p] if w != word] for p, word in hidden.items()}
        for name, change in ("with", nullcontext()), ("without", NO_COOCCURRENCE):
            with change:
                found = library.suggestions.taught_with(evidence_of(words)).suggest(list(hidden), 1)
            share = np.mean([found[photo][0].tag == word for photo, word in hidden.items()])
            yield Figure(f"classic, a removed tag comes first, {name} cooccurrence", share)


def run():
    yield from cooccurrence()
    with corel("corel5k", "siglip2") as library:
        taught = plan_trial(library).taught
        tested = dict(list(taught.items())[::3])
        trial = Trial({p: words for p, words in taught.items() if p not in tested}, tested)
        trials = {"3,000": trial, "429": trial.thinned(7), "half": half_forgotten(trial)}
        for piece, change in WITHOUT.items():
            for name, each in trials.items():
                with change:
                    yield f1(f"{piece}, {name} tagged", evaluate(library, each).measures)


if __name__ == "__main__":
    for figure in run():
        print(figure, flush=True)
