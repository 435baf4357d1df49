"""Clusters and galaxies: placing and combining them, their profiles and their bound parts."""

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from ._bodies import Bodies, for_engine
from ._engine import NOTES, call, device_named
from ._results import Record, Table
from ._units import keywords, value_in


def place(
    bodies: Bodies,
    *,
    position: ArrayLike | None = None,
    velocity: ArrayLike | None = None,
    rotate: Iterable[tuple[str, float]] = (),
) -> Bodies:
    """A copy that is turned about its centre of mass, which then gets this position and velocity.

    `rotate` lists turns about fixed axes, in degrees and in order: [("x", 30), ("z", 90)].
    """
    fields = for_engine(bodies)
    turns = [{"axis": axis, "degrees": value_in("rotate", angle, None, "deg")} for axis, angle in rotate]
    motion = keywords({"position": position, "velocity": velocity}, bodies._physical_units)
    return Bodies._from_engine(call("place", fields, {**motion, "rotate": turns}))


def combine(first: Bodies, second: Bodies, *, pericenter: float, **options: Any) -> Bodies:
    """Two systems on an orbit about each other, with distinct ids, in the first's units.

    Options: eccentricity (1), separation, and inclinations in degrees. `origin` tells the two apart.
    """
    both = for_engine(first), for_engine(second)
    orbit = keywords({"pericenter": pericenter, **options}, first._physical_units)
    return Bodies._from_engine(call("combine", *both, {**orbit, "onNote": NOTES}))


def profile(bodies: Bodies, *, device: str = "auto", threads: int | None = None, **options: Any) -> Table:
    """Radius, count, density, enclosed_mass, circular_speed, rotation and dispersion, in shells about `center`.

    Options: types, origin, bins, center, and cylindrical for rings, whose density is per unit area.
    """
    fields = for_engine(bodies)
    units = bodies._physical_units
    columns = call("profile", device_named(device, threads), fields, keywords(options, units))
    facts = {"center": columns.pop("center")}
    return Table(columns, units, facts, {"density": (-2 if options.get("cylindrical") else -3, 1, 0)})


def bound_bodies(bodies: Bodies, *, device: str = "auto", threads: int | None = None, **options: Any) -> Record:
    """The `mass`, `count`, `position` and `velocity` of the bodies that are bound to each other, and a mask `is_bound`.

    The options are those of gravity, such as softening.
    """
    fields = for_engine(bodies)
    nested = call("gravityOptions", keywords(options, bodies._physical_units))
    part = call("boundBodies", device_named(device, threads), fields, nested)
    return Record({**part, "isBound": part["isBound"].astype(bool)}, bodies._physical_units)


def find_binaries(bodies: Bodies, *, device: str = "auto", threads: int | None = None) -> Table:
    """The bound pairs, the hardest first: id, other, a, e, period and binding_energy."""
    columns = call("binaryTable", device_named(device, threads), for_engine(bodies))
    return Table(columns, bodies._physical_units)
