"""Times REBOUND for bench/rebound.js: python rebound.py BODIES.csv JOB. Prints one JSON object."""
import json
import sys
import time

sys.path.pop(0)  # This file would otherwise be found in place of the package.
import numpy as np
import rebound

path, job = sys.argv[1:3]
rows = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(8))


def simulation(softening):
    made = rebound.Simulation()
    made.softening = softening
    if job == "tree":
        made.root_size = 4.0 * float(np.abs(rows[:, 2:5]).max())
        made.gravity = "tree"
        made.opening_angle2 = 0.5**2
    for _, m, x, y, z, vx, vy, vz in rows:
        made.add(m=m, x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    return made


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def softened_energy(sim, softening):
    mass = np.array([body.m for body in sim.particles])
    position = np.array([body.xyz for body in sim.particles])
    velocity = np.array([body.vxyz for body in sim.particles])
    inverse = (((position[:, None] - position) ** 2).sum(axis=2) + softening**2) ** -0.5
    return (mass * (velocity**2).sum(axis=1)).sum() / 2 - np.triu(np.outer(mass, mass) * inverse, 1).sum()


if job == "ias15":
    sim = simulation(1e-4)
    before = softened_energy(sim, 1e-4)
    result = {"seconds": seconds(lambda: sim.integrate(1.0))}
    result["error"] = abs(softened_energy(sim, 1e-4) / before - 1)
else:
    sim = simulation(0.01)
    sim.integrator = "leapfrog"
    sim.dt = 1e-12  # So short that the accelerations are those of the input.
    result = {"seconds": min(seconds(lambda: sim.steps(1)) for _ in range(2 if job == "tree" else 9))}
    errors = []
    for body in list(sim.particles)[:: len(rows) // 256]:
        apart = rows[:, 2:5] - body.xyz
        exact = (apart * (rows[:, 1] * ((apart**2).sum(axis=1) + 0.01**2) ** -1.5)[:, None]).sum(axis=0)
        errors.append(np.linalg.norm(exact - [body.ax, body.ay, body.az]) / np.linalg.norm(exact))
    result["error"] = float(np.median(errors))
print(json.dumps({**result, "version": rebound.__version__}))
