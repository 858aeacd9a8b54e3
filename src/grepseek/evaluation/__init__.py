"""Question sets, scoring, batch runs and the HTML report."""
