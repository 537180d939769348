"""Finding the tool graph: guess edges, run the tools until each works, and keep what running bears out."""
