"""NumPy's times for the jobs of `virial bench matmul` and `virial bench cholesky` on the CPU.

Set OPENBLAS_NUM_THREADS to the number given to --threads.
"""
import statistics
import timeit

import numpy as np


def report(name, operations, work):
    work()
    seconds = statistics.median(timeit.repeat(work, number=1, repeat=7))
    print(f"{name:36} {1e3 * seconds:8.2f} ms {operations / seconds / 1e9:8.1f} GFLOP/s")


print("numpy", np.__version__)
random = np.random.default_rng(1)
for precision, dtype in {"single": np.float32, "double": np.float64}.items():
    n = 1024
    a, b = random.uniform(-1, 1, (2, n, n)).astype(dtype)
    c = np.empty_like(a)
    report(f"matmul AᵀB, n = {n}, {precision}", 2 * n**3, lambda: np.matmul(a.T, b, out=c))

    n = 2048
    g = random.uniform(-1, 1, (64, n)).astype(dtype)
    k = g.T @ g / 64 + np.eye(n, dtype=dtype)
    report(f"cholesky, n = {n}, {precision}", n**3 / 3, lambda: np.linalg.cholesky(k))
