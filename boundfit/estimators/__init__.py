"""From a study to the sums that the bounds need."""
