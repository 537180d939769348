"""A plain class, in whose large table the records share objects."""

from dataclasses import dataclass


@dataclass
class Site:
    site_id: str
    visits: int = 0


@dataclass
class Locker:
    locker_id: str
    site: Site
    status: str = "free"


class Lockers:
    def __init__(self):
        sites = [Site(f"S{n}") for n in range(2000, 2003)]
        self.lockers = {f"L{n}": Locker(f"L{n}", sites[n % 3]) for n in range(1100, 1140)}

    def get_locker(self, locker_id: str):
        """Get a locker's details."""
        return self.lockers[locker_id]

    def rent_locker(self, locker_id: str):
        """Rent a locker."""
        one = self.lockers[locker_id]
        if one.status != "free":
            raise ValueError("It is taken.")
        one.status = "rented"
        one.site.visits += 1
        return one
