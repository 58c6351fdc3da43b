"""One module for each kind of citation file."""
