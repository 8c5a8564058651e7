"""From a data frame to checked arrays, outcome models and one resampling engine."""
