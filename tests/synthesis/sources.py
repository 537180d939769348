"""What the tests make domains from."""

from pathlib import Path

BIKES = "A shop that rents out bicycles."
CLINIC = (Path(__file__).parents[2] / "examples/clinic/domain.yaml").read_text()
