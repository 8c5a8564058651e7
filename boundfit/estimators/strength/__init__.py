"""How strongly a variable changes the mean outcome, from the rows where it is known."""
