"""The routes to and from the servers that ROWFERRY_TEST_POSTGRES, _MYSQL and _MSSQL name."""

import itertools
import json
import os
import shlex
import shutil
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from race import ROOT, ROWFERRY, Command, File, Route, duckdb, measure, race, run, time_preview

SOURCE, DESTINATION = "rowferry_bench_from", "rowferry_bench_to"
SMALL_TABLES, SMALL_ROWS = 500, 100
POSTGRES_ROUTES = ["csv-postgres", "postgres-csv", "postgres-sqlite", "sqlite-postgres", "postgres-postgres"]
SMALL_ROUTES = ["postgres-tables", "postgres-tables-database"]
ROUTES = [*POSTGRES_ROUTES, "postgres-database", *SMALL_ROUTES, "postgres-preview", "csv-mysql", "mssql"]

Wanted = Callable[[str], bool]


@dataclass
class Database:
    server: str
    name: str
    tables: tuple[str, ...] = ("orders",)

    @property
    def url(self) -> str:
        return f"{self.server}/{self.name}"

    def client(self, sql: str, database: str | None = None) -> Command:
        parts = urlsplit(self.server)
        if parts.scheme == "postgres":
            return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", f"{self.server}/{database or self.name}", "-c", sql]
        return ["mariadb", "--no-defaults", "--protocol=tcp", "--local-infile", "-N", f"-h{parts.hostname}", f"-P{parts.port}",
                f"-u{parts.username}", f"-p{unquote(parts.password or '')}", database or self.name, "-e", sql]

    def administer(self, sql: str) -> None:
        run(self.client(sql, urlsplit(self.server).scheme))

    def drop(self) -> None:
        self.administer(f"DROP DATABASE IF EXISTS {self.name}")

    def clear(self) -> None:
        self.drop()
        self.administer(f"CREATE DATABASE {self.name}")

    def rows(self) -> int:
        return int(run(self.client("SELECT " + " + ".join(f"(SELECT count(*) FROM {name})" for name in self.tables))).stdout)


@contextmanager
def databases(server: str) -> Iterator[tuple[Database, Database]]:
    pair = Database(server, SOURCE), Database(server, DESTINATION)
    try:
        for database in pair:
            database.clear()
        yield pair
    finally:
        for database in pair:
            database.drop()


def ours(source: str, destination: str, *more: str) -> Command:
    return [ROWFERRY, "copy", source, destination, *more]


def piped(*commands: Command) -> Command:
    is_installed = all(shutil.which(command[0]) for command in commands)
    return ["bash", "-o", "pipefail", "-c", " | ".join(map(shlex.join, commands))] if is_installed else []


def race_postgres(server: str, rows: int, runs: int, is_wanted: Wanted) -> None:
    with databases(server) as (source, to):
        run(ours("orders.csv", source.url))
        run(source.client("VACUUM ANALYZE"))
        # A peer that cannot work out the types is given the table that rowferry makes.
        columns = "string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)"
        declared = run(source.client(f"SELECT {columns} FROM pg_attribute WHERE attrelid = 'orders'::regclass AND attnum > 0"))
        create = f"CREATE TABLE orders ({declared.stdout})"
        export = source.client("COPY orders TO STDOUT (FORMAT csv, HEADER)")
        load = [*to.client(create), "-c"]
        from_duckdb = f"ATTACH '{source.url}' AS p (TYPE postgres, READ_ONLY); "
        to_duckdb = f"ATTACH '{to.url}' AS p (TYPE postgres); CREATE TABLE p.orders AS FROM "
        whole = {"rowferry": ours(source.url, to.url, "--table", "*"),
                 "pg_dump": piped(["pg_dump", source.url], ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", to.url]),
                 "pgcopydb": ["pgcopydb", "clone", "--restart", "--dir", "pgcopydb", "--source", source.url, "--target", to.url]}
        as_database = {**whole, "rowferry": [ROWFERRY, "copy-database", source.url, to.url]}
        routes = [
            Route("csv-postgres", to, rows, {
                "rowferry": ours("orders.csv", to.url),
                "duckdb": duckdb(to_duckdb + "'orders.csv'", "postgres_scanner"),
                "psql": [*load, "\\copy orders FROM orders.csv (FORMAT csv, HEADER)"]}),
            Route("postgres-csv", File("out.csv"), rows, {
                "rowferry": ours(source.url, "out.csv"),
                "duckdb": duckdb(from_duckdb + "COPY (FROM p.orders) TO 'out.csv'", "postgres_scanner"),
                "psql": source.client("\\copy orders TO out.csv (FORMAT csv, HEADER)")}),
            Route("postgres-sqlite", File("out.db"), rows, {
                "rowferry": ours(source.url, "out.db"),
                "duckdb": duckdb(from_duckdb + "ATTACH 'out.db' AS o (TYPE sqlite); CREATE TABLE o.orders AS FROM p.orders",
                                 "postgres_scanner", "sqlite_scanner"),
                "psql": piped(export, ["sqlite3", "out.db", ".import --csv /dev/stdin orders"])}),
            Route("sqlite-postgres", to, rows, {
                "rowferry": ours("orders.db", to.url),
                "duckdb": duckdb(to_duckdb + "sqlite_scan('orders.db', 'orders')", "postgres_scanner", "sqlite_scanner"),
                "sqlite3": piped(["sqlite3", "-csv", "orders.db", "SELECT * FROM orders"],
                                 [*load, "COPY orders FROM STDIN (FORMAT csv)"])}),
            Route("postgres-postgres", to, rows, whole),
            Route("postgres-database", to, rows, as_database),
        ]
        for route in filter(lambda route: is_wanted(route.name), routes):
            race(route, runs)
        if is_wanted("postgres-preview"):
            time_preview(f"{rows:,} rows in PostgreSQL", [source.url], runs)
        if any(map(is_wanted, SMALL_ROUTES)):
            to.tables = tuple(f"t{number}" for number in range(SMALL_TABLES))
            key = declared.stdout.split()[0]
            run(source.client("".join(f"CREATE TABLE {name} AS TABLE orders LIMIT {SMALL_ROWS}; ALTER TABLE {name} ADD PRIMARY KEY ({key});"
                                      for name in to.tables) + "DROP TABLE orders; ANALYZE"))
            for name, commands in zip(SMALL_ROUTES, [whole, as_database]):
                if is_wanted(name):
                    race(Route(name, to, SMALL_TABLES * SMALL_ROWS, commands), runs)


def race_mysql(server: str, rows: int, runs: int) -> None:
    with databases(server) as (model, to):
        run(ours("orders.csv", model.url))
        listed = run(model.client("SHOW COLUMNS FROM orders")).stdout.splitlines()
        columns = [(fields[0], fields[1]) for fields in (line.split("\t") for line in listed)]
        # LOAD DATA would make a zero of an empty number or date.
        has_gaps = {name for name, native in columns if "text" not in native and "char" not in native
                    and run(model.client(f"SELECT 1 FROM orders WHERE `{name}` IS NULL LIMIT 1")).stdout}
        targets = ", ".join(f"@`{name}`" if name in has_gaps else f"`{name}`" for name, _ in columns)
        nulls = ", ".join(f"`{name}` = NULLIF(@`{name}`, '')" for name in has_gaps)
        load = (f"CREATE TABLE orders LIKE {model.name}.orders; LOAD DATA LOCAL INFILE 'orders.csv' INTO TABLE orders "
                f"CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' ESCAPED BY '' IGNORE 1 LINES "
                f"({targets}){' SET ' * bool(nulls)}{nulls}")
        race(Route("csv-mysql", to, rows, {"rowferry": ours("orders.csv", to.url), "mariadb": to.client(load)}), runs)


def race_sql_server(server: str, runs: int) -> None:
    """Beside benches/bare_tiberius.rs, which times only its own loops, on values that are ready in memory."""
    built = run(["cargo", "build", "--release", "--bench", "bare_tiberius", "--message-format=json", "--manifest-path", str(ROOT / "Cargo.toml")])
    bare = next(found["executable"] for found in map(json.loads, built.stdout.splitlines())
                if found.get("target", {}).get("name") == "bare_tiberius")
    url, parts = f"{server}/{DESTINATION}", urlsplit(server)
    login = [str(parts.hostname), str(parts.port or 1433), str(parts.username), unquote(parts.password or ""), DESTINATION]
    # Babelfish's bulk load corrupts decimals, so neither side sends any.
    floats = ["--type", "price=float", "--type", "weight=float"]
    with open("orders.csv", "rb") as orders, open("head.csv", "wb") as head:
        head.writelines(itertools.islice(orders, 2))

    def load_and_read(file: str) -> list[float]:
        load = measure(ours(file, url, "--into", "orders", "--mode", "replace", "--to", "create_database=true", *floats))
        return [*load, *measure(ours(url, "out.csv", "--table", "orders", "--mode", "replace"))]

    try:
        load_and_read("head.csv")
        times = [[*load_and_read("head.csv"), *load_and_read("orders.csv"), *map(float, run([bare, "race", *login]).stdout.split())]
                 for _ in range(runs)]
    finally:
        run([bare, "drop", *login])
    medians = [statistics.median(column) for column in zip(*times)]
    for at, name in enumerate(["csv-mssql", "mssql-csv"]):
        setup, (whole, memory), floor = medians[2 * at], medians[4 + 2 * at:6 + 2 * at], medians[8 + at]
        print(f"{name}, {File('out.csv').rows():,} rows")
        print(f"  {'rowferry':<14}{whole - setup:6.2f} s {memory:6.0f} MB   beyond the {setup:.2f} s that one row takes")
        print(f"  {'bare tiberius':<14}{floor:6.2f} s {'':9} {floor / (whole - setup):6.2f} x")


def race_all(rows: int, runs: int, is_wanted: Wanted) -> None:
    races: list[tuple[str, list[str], Callable[[str], None]]] = [
        ("ROWFERRY_TEST_POSTGRES", [name for name in ROUTES if "postgres" in name], lambda url: race_postgres(url, rows, runs, is_wanted)),
        ("ROWFERRY_TEST_MYSQL", ["csv-mysql"], lambda url: race_mysql(url, rows, runs)),
        ("ROWFERRY_TEST_MSSQL", ["mssql"], lambda url: race_sql_server(url, runs)),
    ]
    for variable, names, start in races:
        if wanted := list(filter(is_wanted, names)):
            if variable in os.environ:
                start(os.environ[variable])
            else:
                print(f"not run, since {variable} is not set: {', '.join(wanted)}")
