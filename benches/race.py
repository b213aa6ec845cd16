"""Runs the contenders of a route in turns, checks what they wrote, and prints their times."""

import csv
import io
import itertools
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ROOT = Path(__file__).resolve().parent.parent
ROWFERRY = str(ROOT / "target" / "release" / "rowferry")

Command = list[str]


class Output(Protocol):
    def clear(self) -> None: ...

    def rows(self) -> int: ...


@dataclass
class File:
    name: str

    def clear(self) -> None:
        Path(self.name).unlink(missing_ok=True)

    def rows(self) -> int:
        if self.name.endswith(".db"):
            with closing(sqlite3.connect(self.name)) as database:
                return database.execute("SELECT count(*) FROM orders").fetchone()[0]
        if self.name.endswith(".xlsx"):
            with zipfile.ZipFile(self.name) as book:
                return book.read("xl/worksheets/sheet1.xml").count(b"</row>") - 1
        if not self.name.endswith(".csv"):
            printed = run([ROWFERRY, "copy", self.name, "-"]).stdout
            return sum(1 for _ in csv.reader(io.StringIO(printed))) - 1
        with open(self.name, encoding="utf-8", newline="") as file:
            return sum(1 for _ in csv.reader(file)) - 1


@dataclass
class Route:
    name: str
    output: Output
    rows: int
    commands: dict[str, Command]


def duckdb(sql: str, *extensions: str) -> Command:
    folder = Path(os.environ.get("DUCKDB_EXTENSIONS", "~/.duckdb")).expanduser()
    paths = [next(folder.rglob(f"{name}.duckdb_extension"), None) for name in extensions]
    return ["duckdb", "-c", "".join(f"LOAD '{path}'; " for path in paths) + sql] if all(paths) else []


def run(command: Command) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return done


def measure(command: Command) -> tuple[float, float]:
    """Seconds, and peak memory in MB. GNU time reports it, since a child of this process starts at this one's size."""
    started = time.perf_counter()
    done = run(["time", "-f", "%M", *command])
    return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024


def race(route: Route, runs: int) -> None:
    found = {name: command for name, command in route.commands.items() if command and shutil.which(command[0])}
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in found}
    for turn, (name, command) in itertools.product(range(runs), found.items()):
        route.output.clear()
        # One program's unwritten pages must not slow the next.
        os.sync()
        results[name].append(measure(command))
        if turn == 0 and (written := route.output.rows()) != route.rows:
            sys.exit(f"{route.name}: {name} wrote {written} rows, not {route.rows}")
    route.output.clear()
    seconds = {name: statistics.median(took for took, _ in taken) for name, taken in results.items()}
    print(f"{route.name}, {route.rows:,} rows")
    for name in route.commands:
        if name not in found:
            print(f"  {name:<14}not found")
            continue
        memory = max(peak for _, peak in results[name])
        print(f"  {name:<14}{seconds[name]:6.2f} s {memory:6.0f} MB {seconds[name] / seconds['rowferry']:6.2f} x")


def time_preview(label: str, arguments: list[str], runs: int) -> None:
    median = statistics.median(measure([ROWFERRY, "preview", *arguments])[0] for _ in range(runs))
    print(f"preview of {label}: {median * 1000:.0f} ms")
