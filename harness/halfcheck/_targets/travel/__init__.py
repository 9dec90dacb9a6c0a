"""What another machine needs to build a backend."""
