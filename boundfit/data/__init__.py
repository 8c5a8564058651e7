"""From a user's frame to one checked `Study`."""
