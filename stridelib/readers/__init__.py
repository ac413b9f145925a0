"""Readers for the files that labs have. Each gives the right answer, or names what is unclear."""
