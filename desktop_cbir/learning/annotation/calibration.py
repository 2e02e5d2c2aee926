"""From clues about a photo and a tag to the chance that the tag is right."""

from dataclasses import dataclass

import numpy as np

from desktop_cbir.base.arrays import Floats, sigmoid

# Even thorough tagging leaves out about this much, and confidence is measured against it.
_THOROUGH = 0.9
_LEAST_COMPLETE = 0.25
_PRIOR_STRENGTH = 8.0
_COMPLETENESS_STRENGTH = 100.0
_STEPS = 25


@dataclass(frozen=True)
class Calibration:
    """A logistic model of a tag being right, and the share of right tags that the user adds."""

    weights: Floats
    completeness: float = 1.0

    @classmethod
    def fit(cls, clues: Floats, tagged: Floats, counts: Floats, prior: Floats) -> "Calibration":
        """Fit (n, k) clues to (n,) outcomes, each counted `counts` times, by Fisher scoring.

        The weights stay near `prior`, and the completeness near 1, until the data say otherwise.
        """
        start = np.append(prior, 1.0)
        stiffness = np.append(np.full(len(prior), _PRIOR_STRENGTH), _COMPLETENESS_STRENGTH)
        values = start.copy()
        for _ in range(_STEPS):
            right = sigmoid(clues @ values[:-1]).clip(1e-7, 1 - 1e-4)
            seen = values[-1] * right
            slopes = np.column_stack([clues * (seen * (1 - right))[:, None], right])
            weighted = slopes.T * (counts / (seen * (1 - seen)))
            information = weighted @ slopes + np.diag(stiffness)
            gradient = weighted @ (tagged - seen) - stiffness * (values - start)
            if values[-1] >= 1 and np.linalg.solve(information, gradient)[-1] > 0:
                information[-1, -1] = 1e12
            step = np.linalg.solve(information, gradient)
            values += step / max(1, np.abs(step[:-1]).max(), 8 * abs(step[-1]))
            values[-1] = np.clip(values[-1], _LEAST_COMPLETE, 1)
            if np.abs(step).max() < 3e-3:
                break
        return cls(values[:-1], float(values[-1]))

    def confidences(self, clues: list[Floats]) -> Floats:
        """Return the chances for k arrays of clues that broadcast together."""
        terms = (np.float32(w) * clue for w, clue in zip(self.weights, clues, strict=True))
        ceiling = np.float32(max(self.completeness, _THOROUGH))
        return ceiling * sigmoid(np.asarray(sum(terms)))
