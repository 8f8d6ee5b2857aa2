"""The compiled closed loop: one copy of each law serves the online call, `simulate` and `sweep`."""
