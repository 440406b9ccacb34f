"""The e-AutoGR paper's claims and protocol."""
