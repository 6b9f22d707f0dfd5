"""Contexts: which triples bear on a fact, and how many of them fit."""
