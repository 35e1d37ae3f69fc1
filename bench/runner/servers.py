"""Suites that put an HTTP server under load."""

import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .harness import BENCH, NGINX, WRK, Bench, Command, Failure, column_medians, memory, shown
from .tables import Table

LOAD_SECONDS = 5


def on_core(index: int) -> Command:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise Failure("the server and wrk need a core each")
    return ["taskset", "-c", str(cores[index])]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def http_server(bench: Bench, program: str | Path) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Runs it on one core and a free port. Gives it and the URL of `/json`, once that has the right answer."""
    port = str(free_port())
    command, url = [*on_core(0), program], f"http://127.0.0.1:{port}/json"
    if program == NGINX:
        (bench.scratch / "nginx.conf").write_text((BENCH / "http/nginx.conf").read_text().replace("PORT", port))
        command += ["-p", bench.scratch, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command, env=os.environ | {"PORT": port}, stderr=subprocess.DEVNULL) as process:
        try:
            if first_answer(command, url) != b'{"message":"Hello, World!"}':
                raise Failure(f"{program} gave a wrong answer")
            yield process, url
        finally:
            process.kill()


def first_answer(command: Command, url: str) -> bytes:
    for _ in range(200):
        try:
            return bytes(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=10).read())
        except OSError:
            time.sleep(0.05)
    raise Failure(f"{shown(command)} does not answer")


def load(bench: Bench, url: str, seconds: int = LOAD_SECONDS) -> tuple[int, float, float]:
    """The number of requests, their rate, and the 99th percentile of their latency in milliseconds."""
    _, report = bench.execute([*on_core(1), WRK, "-t1", "-c64", f"-d{seconds}s", "-s", BENCH / "http/report.lua", url])
    requests, micros, slow, failures = map(float, report.split()[-4:])
    if failures or not requests:
        raise Failure(f"requests have failed\n{report}")
    return int(requests), requests / micros * 1e6, slow / 1000


def http(bench: Bench, sources: Sequence[Path]) -> Table:
    programs: dict[str, str | Path] = {
        "JDL": bench.build_jdl(sources[0], "http"),
        "Go": bench.build_go(BENCH / "http/main.go", "http"),
        "nginx": NGINX,
    }
    with ExitStack() as cleanup:
        servers = [cleanup.enter_context(http_server(bench, program)) for program in programs.values()]
        for _, url in servers:
            load(bench, url, seconds=1)
        rounds = [[load(bench, url) for _, url in servers] for _ in range(bench.runs)]
        peaks = [memory(process, "VmHWM") for process, _ in servers]
    medians = [column_medians(results) for results in zip(*rounds)]
    return [["Server", "Requests/s", "Against Go", "99th percentile (ms)", "Peak RSS (MiB)"],
            *([name, f"{rate:,.0f}", f"{rate / medians[1][1]:.2f}", f"{slow:.2f}", peak]
              for name, (_, rate, slow), peak in zip(programs, medians, peaks))]


def http_memory(bench: Bench, sources: Sequence[Path]) -> Table:
    table, total = [["Requests", "RSS (MiB)"]], 0
    with http_server(bench, bench.build_jdl(sources[0], "http")) as (process, url):
        for goal in [1, *range(1_000_000, 5_000_001, 1_000_000)]:
            while total < goal:
                total += load(bench, url, seconds=2)[0]
            table.append([f"{total:,}", memory(process, "VmRSS")])
    return table
