"""`evolve`: rounds of finding failures, aiming data at them, training, and promoting what improves."""
