"""Answers: how they are measured, stored and shown."""
