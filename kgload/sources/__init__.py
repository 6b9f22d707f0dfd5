"""Where graphs come from: the catalogue and the files of users."""
