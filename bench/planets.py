"""Times REBOUND for bench/planets.js, which gives the job as JSON on standard input."""
import json
import sys
import time
from typing import Any

sys.path.pop(0)  # rebound.py beside this file would otherwise be found in place of the package.
import rebound


def main(job: dict[str, Any]) -> None:
    sim = rebound.Simulation()
    for k, mass in enumerate(job["mass"]):
        (x, y, z), (vx, vy, vz) = (job[key][3 * k : 3 * k + 3] for key in ("position", "velocity"))
        sim.add(m=mass, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    if job["name"] == "wisdom-holman":
        # Its fastest settings that keep the corrector: no synchronising between steps.
        sim.integrator = "whfast"
        sim.integrator.safe_mode = 0
        sim.integrator.corrector = 11
        sim.dt = job["dt"]
    before = sim.energy()
    sim.integrate(job["end"] / 100, exact_finish_time=0)
    start = time.process_time()
    sim.integrate(job["end"], exact_finish_time=0)
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "error": abs(sim.energy() / before - 1), "version": rebound.__version__}))


main(json.load(sys.stdin))
