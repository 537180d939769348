"""Requests from a profile's workflows: running one, the kinds that are made from it, and its test."""
