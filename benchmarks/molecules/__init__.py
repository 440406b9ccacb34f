"""Scores on tables of SMILES."""
