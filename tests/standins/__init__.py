"""Stand-ins for what tests cannot run for real, and the helpers that several folders share."""
