"""A model writes a profile. `steps` gives the order."""
