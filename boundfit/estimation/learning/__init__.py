"""Cross-fitted learners and doubly robust scores. Importing this loads scikit-learn."""

from boundfit.estimation.learning.standardise import standardise_learner

__all__ = ["standardise_learner"]
