"""Suites that put an HTTP server under load."""

import os
import shutil
import socket
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .harness import BENCH, NGINX, WRK, Bench, Command, Failure, column_medians, memory, shown
from .tables import Table

LOAD_SECONDS = 5
EDITED_MESSAGE = "has to be from 1 to 100"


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


def await_message(port: int, message: str) -> None:
    """Asks the users API for a page that it refuses, until its reason holds the message."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=10) as connection:
            connection.sendall(b"GET /users?limit=0 HTTP/1.1\r\nHost: bench\r\nConnection: close\r\n\r\n")
            if message.encode() in connection.makefile("rb").read():
                return
        time.sleep(0.005)
    raise Failure(f"the server does not answer with `{message}`")


def watch(bench: Bench, sources: Sequence[Path]) -> Table:
    copy = Path(shutil.copytree(sources[0], bench.scratch / sources[0].name))
    original = (copy / "api.jdl").read_text(encoding="utf-8")
    if EDITED_MESSAGE not in original:
        raise Failure(f"{sources[0]}/api.jdl must hold `{EDITED_MESSAGE}`")
    port = free_port()
    environment = os.environ | {"JADE_CACHE": str(bench.scratch / "cache"), "HTTP_HOST": "127.0.0.1", "PORT": str(port),
                                "DATABASE_URL": "sqlite:users.db"}
    times = []
    with subprocess.Popen([bench.jadec, "run", "--watch"], cwd=copy, env=environment, stdin=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL) as process:
        try:
            await_message(port, EDITED_MESSAGE)
            for run in range(bench.runs):
                message = f"is wrong in edit {run}."
                start = time.perf_counter()
                (copy / "api.jdl").write_text(original.replace(EDITED_MESSAGE, message), encoding="utf-8")
                await_message(port, message)
                times.append(time.perf_counter() - start)
        finally:
            process.terminate()
    figures = [f"{1000 * seconds:.0f}" for seconds in (statistics.median(times), min(times), max(times))]
    return [["Program", "Save to answer (ms)", "Fastest", "Slowest"], [sources[0].name, *figures]]
