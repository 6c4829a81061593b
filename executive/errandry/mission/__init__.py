"""Mission files: reading, checking and compiling them."""
