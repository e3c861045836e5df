"""Repair, run, confine and judge a notebook. Knows nothing of regression, nbgrader or the CLI."""
