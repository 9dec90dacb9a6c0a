"""Reading users' source code: its files, its functions, and what each function needs."""
