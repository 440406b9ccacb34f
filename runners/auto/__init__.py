"""`algo=auto`: which algorithms run, which gets the next trial, and how they are combined."""
