"""Text, matplotlib, HTML and Markdown, from a `Summary` or a `PlotData` alone."""
