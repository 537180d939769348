"""Working out one request on a fork of the world: its calls, their arguments, and how the user refers to them."""
