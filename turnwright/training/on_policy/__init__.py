"""Training on the model's own episodes. Start at `episode_trainer`."""
