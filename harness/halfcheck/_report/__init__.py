"""The report in all its forms, and baselines."""
