"""Logical rules over a graph's relations: declaring them, mining them, and applying them."""
