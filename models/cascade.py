"""A student that scores the clear pairs, and defers the rest to its teacher."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import torch
from numpy.typing import NDArray

from mediastance.models import LABELS, Pair
from mediastance.models.routing import Logits, Mask, RoutingRule
from mediastance.models.scorer import Scorer


def compute_student_logits(student: Scorer, pairs: Sequence[Pair]) -> Logits:
    """Return logits by pair, by the student's output head, and by label."""
    logits = student.compute_logits(pairs, prefer_int8=True, rescore=False)
    # Set non-finite logits to 0; a zero margin defers the pair to the teacher.
    logits[~logits.isfinite().all(1)] = 0
    return logits.view(len(pairs), logits.shape[1] // len(LABELS), len(LABELS)).numpy()


@dataclass(frozen=True)
class Cascade:
    """The student has an output head for each of `hypotheses`, and so reads a sentence once for all of them."""

    teacher: Scorer
    student: Scorer
    hypotheses: list[str]
    rule: RoutingRule

    def score_pairs(self, pairs: Sequence[Pair]) -> NDArray[np.float32]:
        """As `Scorer.score_pairs`. A hypothesis that the student was not trained on goes to the teacher."""
        is_covered = np.array([hypothesis in self.hypotheses for _, hypothesis in pairs], dtype=bool)
        covered = list(compress(pairs, is_covered))
        texts, rows = np.unique(np.array([text for text, _ in covered], dtype=object), return_inverse=True)
        columns = [self.hypotheses.index(hypothesis) for _, hypothesis in covered]
        requested = np.zeros((len(texts), len(self.hypotheses)), dtype=bool)
        requested[rows, columns] = True

        def compute_full_logits(mask: Mask) -> Logits:
            deferred = [(texts[row], self.hypotheses[column]) for row, column in np.argwhere(mask)]
            return self.teacher.compute_logits(deferred, prefer_int8=True).numpy()

        student_logits = compute_student_logits(self.student, [(text, self.hypotheses[0]) for text in texts])
        logits = self.rule.route_pairs(student_logits, requested, compute_full_logits)
        scores = np.empty((len(pairs), len(LABELS)), dtype=np.float32)
        scores[is_covered] = torch.from_numpy(logits[rows, columns]).softmax(1).numpy()
        scores[~is_covered] = self.teacher.score_pairs(list(compress(pairs, ~is_covered)))
        return scores
