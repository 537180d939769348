"""A run of `synth`: its folder, and the loops that draft, test and repair."""
