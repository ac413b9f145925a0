"""A planar walker with muscles and reflexes, re-implemented after Song and Geyer (2015)."""
