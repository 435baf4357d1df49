"""The other side of formats.js: makes its files, and loads them as float64 arrays with h5py or numpy.loadtxt."""
import json
import sys
import time

import h5py
import numpy as np

action, path = sys.argv[1:3]
delimiter = "," if path.endswith(".csv") else None

if action == "make":
    n = int(sys.argv[3])
    random = np.random.default_rng(1)
    mass, position, velocity = random.random(n) / n, random.normal(size=(n, 3)), random.normal(size=(n, 3))
    if path.endswith(".hdf5"):
        real = "f8" if "float64" in path else "f4"
        storage = {"compression": "gzip", "shuffle": True} if "gzip" in path else {}
        with h5py.File(path, "w") as file:
            file.create_group("Header").attrs.update(NumPart_ThisFile=[0, n, 0, 0, 0, 0], Time=0.0)
            for name, values in [("Masses", mass), ("Coordinates", position), ("Velocities", velocity)]:
                file.create_dataset(f"PartType1/{name}", data=values.astype(real), **storage)
            file.create_dataset("PartType1/ParticleIDs", data=np.arange(n, dtype="u8"), **storage)
    else:
        digits = "%.17g" if "17-digits" in path else "%.7g"
        np.savetxt(path, np.column_stack([np.arange(n), mass, position, velocity]), digits, delimiter or " ")
else:
    wall, cpu = time.perf_counter(), time.process_time()
    if path.endswith(".hdf5"):
        with h5py.File(path) as file:
            group = file["PartType1"]
            ids = group["ParticleIDs"][...]
            columns = [group[name][...].astype("f8", copy=False) for name in ["Masses", "Coordinates", "Velocities"]]
    else:
        table = np.loadtxt(path, delimiter=delimiter)
        ids, columns = table[:, 0], [table[:, 1:]]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(json.dumps({"n": len(ids), "wall": wall, "cpu": cpu, "checksum": sum(np.abs(values).sum() for values in columns)}))
