"""From prompts to replies, asking nothing twice."""
