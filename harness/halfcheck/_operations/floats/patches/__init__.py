"""Faults that no named model has: a simple law that holds in a simple region of the inputs."""
