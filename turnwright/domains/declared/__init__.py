"""Domains that a `domain.yaml` declares, with no Python of their own on the host. See docs/declared.md."""
