"""The experiments of the paper on Deductive Closure Training."""
