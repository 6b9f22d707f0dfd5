"""Suites of cases: drawing them from a graph, and their file format."""
