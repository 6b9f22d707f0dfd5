"""Closure from a graph: changed facts, and what rules make of them."""
