//! One connection, and its errors.

use mysql_async::prelude::Queryable;
use mysql_async::{Conn, DriverError, Error, IoError, Opts, OptsBuilder, Row, SslOpts};

use crate::connect::Role;
use crate::data::{Kind, Problem, Result, Value};
use crate::server::{Failure, Login, Record, Tls, Wire, lost};

/// Modes that would change values or the meaning of generated SQL.
const UNWANTED_MODES: [&str; 6] =
    ["NO_BACKSLASH_ESCAPES", "PAD_CHAR_TO_FULL_LENGTH", "EMPTY_STRING_IS_NULL", "ORACLE", "MSSQL", "ANSI"];
/// The server gives up on a client that is silent for these times, as one is while it waits for the other end.
const PATIENCE: &str = "net_write_timeout = 86400, net_read_timeout = 86400, wait_timeout = 86400";
/// About the statement and not its rows: unsafe for the binary log, or deprecated.
const HARMLESS_WARNINGS: [&str; 3] = ["1592", "1287", "1681"];

pub struct Connection {
    pub conn: Conn,
    pub wire: Wire,
    /// Minutes east of UTC that the server's clock is at now.
    pub east: i16,
}

impl Connection {
    pub fn open(login: &Login, mut wire: Wire) -> Result<Self, Failure> {
        let options = options(login)?;
        let conn = login.handshake(&mut wire, async { Conn::new(options).await.map_err(failure) })?;
        let mut connection = Self { conn, wire, east: 0 };
        connection.set_up().map_err(Failure::Other)?;
        Ok(connection)
    }

    fn set_up(&mut self) -> Result<()> {
        let found = self
            .fetch("SELECT @@sql_mode, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())", &[])?
            .pop()
            .unwrap_or_default();
        self.east = found.number(1).unwrap_or(0);
        let kept = found.text(0).split(',').filter(|mode| !mode.is_empty() && !UNWANTED_MODES.contains(mode));
        let modes: Vec<&str> =
            kept.chain(["STRICT_ALL_TABLES", "NO_AUTO_VALUE_ON_ZERO", "NO_ENGINE_SUBSTITUTION"]).collect();
        let access =
            if self.wire.role == Role::Source { "SET SESSION TRANSACTION READ ONLY" } else { "SET autocommit = 0" };
        self.run(&format!(
            "SET NAMES utf8mb4; SET sql_mode = '{}', sql_notes = 1, {PATIENCE}; {access}",
            modes.join(",")
        ))
        .map(drop)
    }

    /// Makes the session's zone the offset that it has now. Unlike a zone with summer time, that gives each instant a
    /// spelling of its own, and unlike UTC it leaves NOW() as it is.
    pub fn fixed_zone(&self) -> String {
        let (sign, minutes) = (if self.east < 0 { '-' } else { '+' }, self.east.abs());
        format!("SET time_zone = '{sign}{:02}:{:02}'", minutes / 60, minutes % 60)
    }

    pub fn run(&mut self, sql: &str) -> Result<u64> {
        let kind = self.wire.kind();
        self.wire.wait(async { self.conn.query_drop(sql).await.map_err(|error| explain(error, kind)) })?;
        Ok(self.conn.affected_rows())
    }

    pub fn run_with(&mut self, sql: &str, parameters: Vec<mysql_async::Value>) -> Result<u64> {
        if parameters.is_empty() {
            return self.run(sql);
        }
        let kind = self.wire.kind();
        self.wire.wait(async { self.conn.exec_drop(sql, parameters).await.map_err(|error| explain(error, kind)) })?;
        Ok(self.conn.affected_rows())
    }

    pub fn fetch(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Record>> {
        let kind = self.wire.kind();
        let rows: Vec<Row> = self.wire.wait(async {
            let rows = if parameters.is_empty() {
                self.conn.query(sql).await
            } else {
                self.conn.exec(sql, parameters.to_vec()).await
            };
            rows.map_err(|error| explain(error, kind))
        })?;
        let text = |value| match value {
            mysql_async::Value::NULL => None,
            mysql_async::Value::Bytes(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
            number => Some(number.as_sql(true)),
        };
        Ok(rows.into_iter().map(|row| Record(row.unwrap().into_iter().map(text).collect())).collect())
    }

    /// Fails if the last statement changed or left out a value, which the server only warns of.
    pub fn heed_warnings(&mut self) -> Result<()> {
        if self.conn.get_warnings() == 0 {
            return Ok(());
        }
        let warnings = self.fetch("SHOW WARNINGS", &[])?;
        let harmful = warnings.iter().filter(|warning| !HARMLESS_WARNINGS.contains(&warning.text(1)));
        // A failed check names its column, which the warnings of the functions in it do not.
        match harmful.min_by_key(|warning| warning.text(1) != "4025") {
            Some(warning) => Err(Problem::value(without_row(warning.text(2))).with_code(warning.text(1))),
            None if warnings.is_empty() => Err(Problem::value("the server changed a value, and did not say how")),
            None => Ok(()),
        }
    }

    /// Stops what the server is doing for this connection, which also rolls back its transaction.
    pub fn kill(&self) {
        let (options, id) = (self.conn.opts().clone(), self.conn.id());
        self.wire.briefly(async {
            let mut other = Conn::new(options).await?;
            other.query_drop(format!("KILL {id}")).await?;
            other.disconnect().await
        });
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.wire.abandoned {
            self.kill();
        }
    }
}

pub fn parameter(value: Value) -> mysql_async::Value {
    match value {
        Value::Null => mysql_async::Value::NULL,
        Value::Boolean(flag) => flag.into(),
        Value::Integer(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Binary(bytes) => bytes.into(),
        other => other.to_string().into(),
    }
}

fn options(login: &Login) -> Result<Opts, Failure> {
    let address = &login.address;
    let tls = match login.tls {
        Tls::Off => None,
        Tls::Trust => Some(SslOpts::default().with_danger_accept_invalid_certs(true)),
        Tls::Verify => {
            let roots = login.authorities()?.into_iter().map(|certificate| certificate.to_vec().into()).collect();
            Some(SslOpts::default().with_root_certs(roots).with_disable_built_in_roots(login.ca_file().is_some()))
        }
    };
    let builder = OptsBuilder::default()
        .ip_or_hostname(&address.host)
        .tcp_port(address.port.unwrap_or(3306))
        .socket(address.is_socket().then_some(&address.host))
        .prefer_socket(false)
        .tcp_keepalive(Some(crate::server::KEEPALIVE))
        .user(Some(&address.user))
        .pass(login.password())
        .db_name(Some(&address.database).filter(|name| !name.is_empty()))
        .ssl_opts(tls)
        .client_found_rows(true)
        .max_allowed_packet(Some(1 << 30))
        .wait_timeout(Some(86_400));
    Ok(builder.into())
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Server(refusal) => match refusal.code {
            1045 | 1698 => Failure::Login(refusal.message),
            1049 | 1044 => Failure::NoDatabase(refusal.message),
            _ => Failure::Other(Problem::source(refusal.message)),
        },
        Error::Driver(DriverError::NoClientSslFlagFromServer) => Failure::NoTls,
        Error::Io(IoError::Io(error)) => Failure::of_io(error),
        Error::Io(IoError::Tls(error)) => Failure::Handshake(error.to_string()),
        other => Failure::Network(std::io::Error::other(other.to_string())),
    }
}

/// The server's row number is within one statement, and would mislead.
fn without_row(message: &str) -> &str {
    message.rsplit_once(" at row ").map_or(message, |(before, _)| before)
}

pub fn explain(error: Error, kind: Kind) -> Problem {
    let refusal = match error {
        Error::Server(refusal) => refusal,
        Error::Io(IoError::Io(error)) => return lost(kind, Problem::io(kind, &error)),
        other => return lost(kind, other),
    };
    // Bad data, a broken constraint, a trigger's signal, and those of them that have only the general state.
    let is_a_rows = ["22", "23", "45", "01"].iter().any(|class| refusal.state.starts_with(class))
        || matches!(refusal.code, 1364 | 1366 | 3819 | 1300 | 3988);
    let kind = if is_a_rows && kind == Kind::Destination { Kind::Value } else { kind };
    // A server that is stopping, a deadlock, a connection that was killed or broke.
    let may_pass = matches!(refusal.code, 1053 | 1213 | 1317 | 1927 | 4031 | 1158..=1161);
    let problem = Problem::new(kind, without_row(&refusal.message)).with_code(refusal.code).transient_if(may_pass);
    match refusal.code {
        1142 | 1044 => problem.fix("Ask for that right, or log in as another user."),
        1153 => problem.fix("Raise the server's max_allowed_packet, or allow local_infile."),
        1205 => problem.fix("Another session holds the table. Let it finish, then try again."),
        1792 => problem.fix("A source is only read."),
        _ => problem,
    }
}
