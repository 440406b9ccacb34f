"""The parts that are written here, against the libraries that could replace them."""
