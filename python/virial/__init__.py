"""Gravitational N-body simulation on any GPU or CPU.

    bodies = virial.plummer(n=1024, seed=1)
    with virial.Simulation(bodies, integrator="hermite6") as sim:
        sim.advance(1.0)
        print(sim.bodies().position, sim.energy().total)

The work is done by virial's engine, a Node.js process that starts with the first call and ends with Python.
"""

import json as _json

from ._bodies import Bodies
from ._choices import list_devices, options
from ._cosmology import cosmo, find_halos, power_spectrum, redshift_at, scale_factor_at
from ._engine import shutdown
from ._ensemble import Ensemble, clones, read_systems, scanned
from ._errors import AccuracyError, EngineError, RunError, VirialError, VirialWarning
from ._galaxies import bound_bodies, combine, find_binaries, place, profile
from ._measures import elements, forces
from ._models import (
    bodies_from_orbits,
    convert_units,
    disc_galaxy,
    figure_eight,
    hernquist,
    king,
    merger,
    plot,
    plummer,
    pythagorean,
    read,
    solar_system,
    uniform_sphere,
    write,
)
from ._notebook import Picture
from ._process import engine_folder as _engine_folder
from ._rebound import from_rebound, to_rebound
from ._results import Energy, Forces, Record, Table
from ._simulation import Session, Simulation, read_checkpoint, write_checkpoint
from ._units import Units, physical_units, units_named

__version__: str = _json.loads((_engine_folder() / "package.json").read_text())["version"]

__all__ = [
    "AccuracyError",
    "Bodies",
    "Energy",
    "EngineError",
    "Ensemble",
    "Forces",
    "Picture",
    "Record",
    "RunError",
    "Session",
    "Simulation",
    "Table",
    "Units",
    "VirialError",
    "VirialWarning",
    "bodies_from_orbits",
    "bound_bodies",
    "clones",
    "combine",
    "convert_units",
    "cosmo",
    "disc_galaxy",
    "elements",
    "figure_eight",
    "find_binaries",
    "find_halos",
    "forces",
    "from_rebound",
    "hernquist",
    "king",
    "list_devices",
    "merger",
    "options",
    "physical_units",
    "place",
    "plot",
    "plummer",
    "power_spectrum",
    "profile",
    "pythagorean",
    "read",
    "read_checkpoint",
    "read_systems",
    "redshift_at",
    "scale_factor_at",
    "scanned",
    "shutdown",
    "solar_system",
    "to_rebound",
    "uniform_sphere",
    "units_named",
    "write",
    "write_checkpoint",
]
