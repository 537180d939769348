"""From an evaluation to an aim: where a model fails, and which of those places get new tasks."""
