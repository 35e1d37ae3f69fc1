"""Measures jadec against its peers."""
