"""From what a source lists to the normal form, in bounded memory."""
