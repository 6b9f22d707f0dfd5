"""Deductive Closure Training: claims, their links, their verdicts and what those teach."""
