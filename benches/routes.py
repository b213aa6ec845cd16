#!/usr/bin/env python3
"""Time rowferry beside its peers, route by route: benches/routes.py [--orders FILE] [ROUTE...]

Runs are interleaved, every result is checked, and the figures are whole-process medians. Peers are found on PATH:
sqlite3, duckdb, qsv, psql, pg_dump, pgcopydb and mariadb. DUCKDB_EXTENSIONS names a folder to search for DuckDB's
sqlite_scanner, postgres_scanner and excel extensions. Nothing is installed. For the server routes, run it through
tests/with-servers; SQL Server's need ROWFERRY_TEST_MSSQL.
"""

import argparse
import csv
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import servers
from race import ROOT, ROWFERRY, Command, File, Route, duckdb, measure, race, time_preview

WORKBOOK_ROWS = 200_000
FORMATS = "csv csv.gz csv.zst zip prn json jsonl xml html parquet dbf".split()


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


def routes(rows: int) -> list[Route]:
    def ours(source: str, output: str) -> Command:
        return [ROWFERRY, "copy", source, output, "--into", "orders"]

    into_sqlite = "ATTACH 'out.db' AS o (TYPE sqlite); CREATE TABLE o.orders AS FROM "
    sheet = "read_xlsx('book.xlsx', all_varchar = true)"
    few = min(rows, WORKBOOK_ROWS)
    return [
        Route("csv-sqlite", File("out.db"), rows, {
            "rowferry": ours("orders.csv", "out.db"),
            "rowferry run": [ROWFERRY, "run", "load.toml"],
            "duckdb": duckdb(into_sqlite + "'orders.csv'", "sqlite_scanner"),
            "sqlite3": ["sqlite3", "out.db", ".import --csv orders.csv orders"]}),
        Route("sqlite-csv", File("out.csv"), rows, {
            "rowferry": ours("orders.db", "out.csv"),
            "duckdb": duckdb("COPY (FROM sqlite_scan('orders.db', 'orders')) TO 'out.csv'", "sqlite_scanner"),
            "sqlite3": ["sqlite3", "-csv", "-header", "orders.db", ".once out.csv", "SELECT * FROM orders"]}),
        Route("xlsx-sqlite", File("out.db"), few, {
            "rowferry": ours("book.xlsx", "out.db"),
            "duckdb": duckdb(into_sqlite + sheet, "sqlite_scanner", "excel")}),
        Route("xlsx-csv", File("out.csv"), few, {
            "rowferry": ours("book.xlsx", "out.csv"),
            "duckdb": duckdb(f"COPY (FROM {sheet}) TO 'out.csv'", "excel"),
            "qsv": ["qsv", "excel", "book.xlsx", "--output", "out.csv"]}),
        Route("csv-xlsx", File("out.xlsx"), few, {
            "rowferry": ours("few.csv", "out.xlsx"),
            "duckdb": duckdb("COPY (FROM 'few.csv') TO 'out.xlsx' (FORMAT xlsx, HEADER true)", "excel"),
            "qsv": ["qsv", "to", "xlsx", "out.xlsx", "few.csv"]}),
        Route("csv-parquet", File("out.parquet"), rows, {
            "rowferry": ours("orders.csv", "out.parquet"),
            "duckdb": duckdb("COPY (FROM 'orders.csv') TO 'out.parquet'")}),
    ]


def time_previews(runs: int) -> None:
    with open("huge.csv", "wb") as huge, open("orders.csv", "rb") as orders:
        huge.write(orders.readline())
        body = orders.read()
        while huge.tell() < 10**9:
            huge.write(body)
    for source in ["huge.csv", "orders.db", "book.xlsx"]:
        time_preview(f"{source}, {Path(source).stat().st_size / 1e6:,.0f} MB", [source], runs)


def time_formats(rows: int, runs: int) -> None:
    """Each format is written from CSV and read into it. Fixed width holds no line breaks, so they become spaces."""
    with open("orders.csv", encoding="utf-8", newline="") as file:
        write_csv(Path("flat.csv"), ([" ".join(cell.splitlines()) for cell in row] for row in csv.reader(file)))
    for ending in FORMATS:
        writing = [ROWFERRY, "copy", "flat.csv", f"made.{ending}"]
        race(Route(f"csv-{ending}", File(f"made.{ending}"), rows, {"rowferry": writing}), runs)
        measure(writing)
        race(Route(f"{ending}-csv", File("out.csv"), rows, {"rowferry": [ROWFERRY, "copy", writing[-1], "out.csv"]}), runs)
        File(writing[-1]).clear()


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
    return File("orders.db").rows()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("routes", nargs="*", help=", ".join([*(route.name for route in routes(0)), "formats", "preview", *servers.ROUTES]))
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
        rows = prepare(options.orders, options.workbook, options.rows)

        def is_wanted(name: str) -> bool:
            return name in options.routes or not options.routes

        for route in filter(lambda route: is_wanted(route.name), routes(rows)):
            race(route, options.runs)
        if is_wanted("formats"):
            time_formats(rows, options.runs)
        if is_wanted("preview"):
            time_previews(options.runs)
        servers.race_all(rows, options.runs, is_wanted)


if __name__ == "__main__":
    main()
