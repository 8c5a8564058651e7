"""What a result shows, for drawing with any library."""
