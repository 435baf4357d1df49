"""PyTorch's times, with TF32 off, for the jobs of `virial bench sort`, `matmul` and `cholesky`."""
import statistics

import torch


def seconds_of(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 1e3


def report(name, operations, work):
    seconds_of(work)
    seconds = statistics.median(seconds_of(work) for _ in range(7))
    print(f"{name:36} {1e3 * seconds:8.2f} ms {operations / seconds / 1e12:6.1f} TFLOP/s")


torch.backends.cuda.matmul.allow_tf32 = False
torch.manual_seed(1)
print("torch", torch.__version__, "on", torch.cuda.get_device_name())
keys = torch.randint(-(2**63), 2**63 - 1, (2**24,), device="cuda")
sorting = statistics.median(seconds_of(lambda: torch.sort(keys, stable=True)) for _ in range(9))
print(f"{'sort, 2^24 keys with their indices':36} {1e3 * sorting:8.2f} ms")

for precision, dtype in {"single": torch.float32, "double": torch.float64}.items():
    here = {"dtype": dtype, "device": "cuda"}
    n = 8192
    a, b, c = 2 * torch.rand(3, n, n, **here) - 1
    report(f"matmul AᵀB, n = {n}, {precision}", 2 * n**3, lambda: torch.matmul(a.T, b, out=c))

    n = 16384
    g = 2 * torch.rand(64, n, **here) - 1
    k = g.T @ g / 64 + torch.eye(n, **here)
    report(f"cholesky, n = {n}, {precision}", n**3 / 3, lambda: torch.linalg.cholesky_ex(k))
