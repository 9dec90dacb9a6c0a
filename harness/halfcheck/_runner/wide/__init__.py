"""Trying wide code on mixed rows, in calls of many lengths."""
