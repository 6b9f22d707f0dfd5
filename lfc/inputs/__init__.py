"""What users bring: names to look up, statements, claims and wordings."""
