"""What is written and read: the report in its forms, and baselines."""
