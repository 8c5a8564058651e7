"""What a result says and shows, as a neutral `Summary`, `PlotData` or report."""
