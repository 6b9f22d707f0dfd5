"""What `import lfc` offers, and what the commands call."""
