"""Coupled LSTMs for fire spread rate and wind (Li et al. 2021). Lessons 10 to 14."""
