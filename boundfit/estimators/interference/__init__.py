"""Direct, spillover and overall effects, in groups and on networks."""
