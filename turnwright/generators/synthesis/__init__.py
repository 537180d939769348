"""Writing a domain's spec with a model, in small constrained steps, and testing it. See docs/synthesis.md."""
