"""Effects when people affect each other: in independent groups, or in one network."""
