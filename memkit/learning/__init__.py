"""Turning finished exchanges into concepts and quotes."""
