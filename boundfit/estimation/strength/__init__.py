"""How strongly a variable changes the mean outcome, estimated from the rows where it is known."""
