"""Open-world checks: which facts that a graph lacks may be true, and so cannot be negatives."""
