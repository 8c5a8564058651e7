"""The built-in learners, and a user's own."""
