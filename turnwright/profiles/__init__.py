"""Profiles: writing one with a model, testing its entries by running them, and putting one to work on a domain."""
