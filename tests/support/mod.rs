//! A scratch folder in which the real binary runs.

pub mod jet;
#[cfg(unix)]
pub mod pty;
#[cfg(unix)]
pub mod relay;
pub mod screen;
pub mod server;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use rusqlite::types::ValueRef;

pub const BINARY: &str = env!("CARGO_BIN_EXE_rowferry");
#[cfg(unix)]
pub const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        for part in parts {
            assert!(self.err.contains(part), "no {part:?} in:\n{}", self.err);
        }
        self
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, content);
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let mut names: Vec<String> =
            self.root().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.retain(|name| name != ".rowferry");
        names.sort();
        names
    }

    /// `line` is split as a shell would. The time zone is far from UTC, so that any use of it shows.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(shlex::split(line).unwrap()).current_dir(self.root()).env("TZ", "Pacific/Chatham");
        command.env("HOME", self.root()).env("ROWFERRY_HOME", self.path(".rowferry"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe(line, "")
    }

    /// What a successful command printed.
    #[track_caller]
    pub fn out(&self, line: &str) -> String {
        self.run(line).succeeds().out
    }

    pub fn execute(&self, database: &str, sql: &str) {
        let connection = rusqlite::Connection::open(self.path(database)).unwrap();
        connection.execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
    }

    /// Each row as its values joined by `|`, with text in single quotes so that its storage class shows.
    pub fn query(&self, database: &str, sql: &str) -> Vec<String> {
        assert!(self.path(database).exists(), "{database} was not made");
        let connection = rusqlite::Connection::open(self.path(database)).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        let width = statement.column_count();
        let value = |value: ValueRef| match value {
            ValueRef::Null => "NULL".to_owned(),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => format!("{number:?}"),
            ValueRef::Text(text) => format!("'{}'", String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => format!("{bytes:?}"),
        };
        let row =
            |row: &rusqlite::Row| Ok((0..width).map(|at| value(row.get_ref_unwrap(at))).collect::<Vec<_>>().join("|"));
        statement.query_map([], row).unwrap().map(Result::unwrap).collect()
    }

    /// "name TYPE" for each column.
    pub fn columns(&self, database: &str, table: &str) -> Vec<String> {
        let found = self.query(database, &format!("SELECT name || ' ' || type FROM pragma_table_info('{table}')"));
        found.iter().map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect()
    }
}

/// Copies `content` as t.csv into a new database, and gives its columns, its rows and the run.
#[track_caller]
pub fn land(content: impl AsRef<[u8]>, options: &str) -> (Vec<String>, Vec<String>, Ran) {
    let folder = Folder::with("t.csv", content);
    let ran = folder.run(&format!("copy t.csv t.db {options}")).succeeds();
    (folder.columns("t.db", "t"), folder.query("t.db", "SELECT * FROM t"), ran)
}

/// A header and `count` numbered lines.
pub fn lines(header: &str, count: usize, line: impl Fn(usize) -> String) -> String {
    std::iter::once(header.to_owned()).chain((1..=count).map(line)).map(|line| line + "\n").collect()
}

/// A small shop with keys, an index, a view, dates, money and a picture.
pub const SHOP: &str = "
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name NVARCHAR(40) NOT NULL, postcode VARCHAR(10), photo BLOB);
    CREATE TABLE bills (id INTEGER PRIMARY KEY, customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
                        issued DATETIME, total NUMERIC(10,2));
    CREATE INDEX bills_customer ON bills (customer);
    CREATE VIEW big_bills AS SELECT * FROM bills WHERE total > 100;
    INSERT INTO customers VALUES (1, 'Zoë', '00501', x'89504E47'), (2, '東京商事', '70174', NULL), (3, '', NULL, NULL);
    INSERT INTO bills VALUES (1, 1, '2024-03-09 00:00:00', 19.9), (2, 2, '2024-03-10 14:30:00', 250), (3, 1, NULL, 0.1);";

pub fn shop() -> Folder {
    let folder = Folder::new();
    folder.execute("shop.db", SHOP);
    folder
}

#[cfg(unix)]
pub fn signal(process: u32, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

/// What a file reads as.
#[track_caller]
pub fn as_csv(name: &str, content: impl AsRef<[u8]>, options: &str) -> String {
    Folder::with(name, content).out(&format!("copy {name} - {options}"))
}

pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

pub fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}
