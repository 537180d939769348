"""A model turns the agent's prose into typed items, which the checks then compare with what happened."""
