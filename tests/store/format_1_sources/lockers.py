"""A plain class, with a table that is large enough to be tracked record by record."""

from dataclasses import dataclass


@dataclass
class Locker:
    locker_id: str
    size: str
    status: str = "free"
    beside: "Locker | None" = None


class Lockers:
    def __init__(self):
        self.lockers = {f"L{n}": Locker(f"L{n}", ("small", "large")[n % 2]) for n in range(1100, 1140)}
        self.lockers["L1100"].beside = self.lockers["L1101"]
        self.rentals = []

    def get_locker(self, locker_id: str):
        """Get a locker's details."""
        return self.lockers[locker_id]

    def rent_locker(self, locker_id: str):
        """Rent a locker."""
        if (locker := self.lockers[locker_id]).status != "free":
            raise ValueError("It is taken.")
        locker.status = "rented"
        self.rentals.append({"rental_id": f"R{len(self.rentals) + 5001}", "locker": locker})
        return {"rental_id": self.rentals[-1]["rental_id"], "locker_id": locker_id}
