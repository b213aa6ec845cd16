#!/usr/bin/env python3
"""Time rowferry beside its peers, route by route: benches/routes.py [--orders FILE] [ROUTE...]

Runs are interleaved, every result is checked, and the figures are whole-process medians. Peers are found on PATH:
sqlite3, duckdb and qsv. DUCKDB_EXTENSIONS names a folder to search for DuckDB's sqlite_scanner and excel extensions.
Nothing is installed.
"""

import argparse
import csv
import itertools
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROWFERRY = str(ROOT / "target" / "release" / "rowferry")
WORKBOOK_ROWS = 200_000

Command = list[str]


@dataclass
class Route:
    name: str
    output: str
    rows: int
    commands: dict[str, Command]


def made_up_orders(rows: int) -> Iterator[list[object]]:
    rng = random.Random(7)
    words = "ring twice blue door behind the shop top floor keep dry by noon".split()
    yield "id customer sku postcode city status quantity price weight ordered_on shipped_at note".split()
    for number in range(1, rows + 1):
        moment = datetime(2021, 1, 1) + timedelta(seconds=rng.randrange(150_000_000))
        note = " ".join(rng.sample(words, rng.randrange(8))) + rng.choice([""] * 12 + [", please", '\n"urgent"'])
        yield [number, rng.randrange(90_000), f"P-{rng.getrandbits(32):08x}", f"{rng.randrange(99_999):05}",
               rng.choice(["Köln", "Lyon", "Gdańsk", "大阪", "Porto Alegre"]), rng.choice(["new", "sent", "billed"]),
               rng.randrange(1, 99), f"{rng.randrange(10**6) / 100:.2f}", f"{rng.randrange(10**5) / 1000:.3f}",
               moment.date(), moment + timedelta(hours=40) if rng.random() < 0.9 else None, note]


def write_csv(path: Path, rows: Iterator[list[object]] | Iterator[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def count_rows(path: Path) -> int:
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database:
            return database.execute("SELECT count(*) FROM orders").fetchone()[0]
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            return book.read("xl/worksheets/sheet1.xml").count(b"</row>") - 1
    with path.open(encoding="utf-8", newline="") as file:
        return sum(1 for _ in csv.reader(file)) - 1


def duckdb(sql: str, *extensions: str) -> Command:
    folder = Path(os.environ.get("DUCKDB_EXTENSIONS", "~/.duckdb")).expanduser()
    paths = [next(folder.rglob(f"{name}.duckdb_extension"), None) for name in extensions]
    return ["duckdb", "-c", "".join(f"LOAD '{path}'; " for path in paths) + sql] if all(paths) else []


def routes(rows: int) -> list[Route]:
    def ours(source: str, output: str) -> Command:
        return [ROWFERRY, "copy", source, output, "--into", "orders"]

    into_sqlite = "ATTACH 'out.db' AS o (TYPE sqlite); CREATE TABLE o.orders AS FROM "
    sheet = "read_xlsx('book.xlsx', all_varchar = true)"
    few = min(rows, WORKBOOK_ROWS)
    return [
        Route("csv-sqlite", "out.db", rows, {
            "rowferry": ours("orders.csv", "out.db"),
            "rowferry run": [ROWFERRY, "run", "load.toml"],
            "duckdb": duckdb(into_sqlite + "'orders.csv'", "sqlite_scanner"),
            "sqlite3": ["sqlite3", "out.db", ".import --csv orders.csv orders"]}),
        Route("sqlite-csv", "out.csv", rows, {
            "rowferry": ours("orders.db", "out.csv"),
            "duckdb": duckdb("COPY (FROM sqlite_scan('orders.db', 'orders')) TO 'out.csv'", "sqlite_scanner"),
            "sqlite3": ["sqlite3", "-csv", "-header", "orders.db", ".once out.csv", "SELECT * FROM orders"]}),
        Route("xlsx-sqlite", "out.db", few, {
            "rowferry": ours("book.xlsx", "out.db"),
            "duckdb": duckdb(into_sqlite + sheet, "sqlite_scanner", "excel")}),
        Route("xlsx-csv", "out.csv", few, {
            "rowferry": ours("book.xlsx", "out.csv"),
            "duckdb": duckdb(f"COPY (FROM {sheet}) TO 'out.csv'", "excel"),
            "qsv": ["qsv", "excel", "book.xlsx", "--output", "out.csv"]}),
        Route("csv-xlsx", "out.xlsx", few, {
            "rowferry": ours("few.csv", "out.xlsx"),
            "duckdb": duckdb("COPY (FROM 'few.csv') TO 'out.xlsx' (FORMAT xlsx, HEADER true)", "excel"),
            "qsv": ["qsv", "to", "xlsx", "out.xlsx", "few.csv"]}),
    ]


def measure(command: Command) -> tuple[float, float]:
    """Seconds, and peak memory in MB. GNU time reports it, since a child of this process starts at this one's size."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed: {done.stderr}")
    return seconds, int(done.stderr.split()[-1]) / 1024


def race(route: Route, runs: int) -> None:
    found = {name: command for name, command in route.commands.items() if command and shutil.which(command[0])}
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in found}
    for run, (name, command) in itertools.product(range(runs), found.items()):
        Path(route.output).unlink(missing_ok=True)
        # One program's unwritten pages must not slow the next.
        os.sync()
        results[name].append(measure(command))
        if run == 0 and (written := count_rows(Path(route.output))) != route.rows:
            sys.exit(f"{route.name}: {name} wrote {written} rows, not {route.rows}")
    Path(route.output).unlink()
    seconds = {name: statistics.median(took for took, _ in taken) for name, taken in results.items()}
    print(f"{route.name}, {route.rows:,} rows")
    for name in route.commands:
        if name not in found:
            print(f"  {name:<14}not found")
            continue
        memory = max(peak for _, peak in results[name])
        print(f"  {name:<14}{seconds[name]:6.2f} s {memory:6.0f} MB {seconds[name] / seconds['rowferry']:6.2f} x")


def time_previews(runs: int) -> None:
    with open("huge.csv", "wb") as huge, open("orders.csv", "rb") as orders:
        huge.write(orders.readline())
        body = orders.read()
        while huge.tell() < 10**9:
            huge.write(body)
    print("preview")
    for source in ["huge.csv", "orders.db", "book.xlsx"]:
        median = statistics.median(measure([ROWFERRY, "preview", source])[0] for _ in range(runs))
        print(f"  {source:<14}{median * 1000:6.0f} ms for {Path(source).stat().st_size / 1e6:,.0f} MB")


def prepare(orders: Path | None, workbook: Path | None, rows: int) -> int:
    if orders:
        shutil.copy(orders, "orders.csv")
    else:
        write_csv(Path("orders.csv"), made_up_orders(rows))
    with open("orders.csv", encoding="utf-8", newline="") as file:
        write_csv(Path("few.csv"), itertools.islice(csv.reader(file), WORKBOOK_ROWS + 1))
    measure([ROWFERRY, "copy", "orders.csv", "orders.db"])
    measure([ROWFERRY, "copy", "orders.csv", "out.db", "--save", "load.toml"])
    if workbook:
        shutil.copy(workbook, "book.xlsx")
    else:
        measure([ROWFERRY, "copy", "few.csv", "book.xlsx"])
    return count_rows(Path("orders.db"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("routes", nargs="*", help="csv-sqlite, sqlite-csv, xlsx-sqlite, xlsx-csv, csv-xlsx, preview")
    parser.add_argument("--orders", type=lambda path: Path(path).resolve(), help="a CSV file to use as the table")
    parser.add_argument("--workbook", type=lambda path: Path(path).resolve(), help="its first 200,000 rows, as xlsx")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if not shutil.which("time"):
        sys.exit("The benchmark needs GNU time (Debian's package time).")
    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory(prefix="rowferry-bench-") as folder:
        os.chdir(folder)
        for route in routes(prepare(options.orders, options.workbook, options.rows)):
            if route.name in (options.routes or [route.name]):
                race(route, options.runs)
        if "preview" in (options.routes or ["preview"]):
            time_previews(options.runs)


if __name__ == "__main__":
    main()
