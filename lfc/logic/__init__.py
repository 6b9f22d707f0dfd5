"""Formulas, and the families of checks that tie their answers together."""
