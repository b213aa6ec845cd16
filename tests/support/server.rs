//! A database of its own for each test, on the servers that `tests/run` names. It is set up and looked at through the
//! drivers themselves, not through rowferry.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use mysql_async::prelude::Queryable;
use rowferry::connect::Endpoint;
use rowferry::stream::Address;
use tiberius::ColumnData;
use tokio_postgres::SimpleQueryMessage;
use tokio_util::compat::TokioAsyncWriteCompatExt;

#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(clippy::enum_variant_names, reason = "it is the product's name")]
pub enum Server {
    Postgres,
    MySql,
    SqlServer,
}

type Rows = Result<Vec<Vec<Option<String>>>, Box<dyn std::error::Error>>;

impl Server {
    pub fn pick<T>(self, postgres: T, mysql: T, sql_server: T) -> T {
        [postgres, mysql, sql_server].into_iter().nth(self as usize).unwrap()
    }

    /// With the password.
    pub fn url(self) -> String {
        variable(self.pick("ROWFERRY_TEST_POSTGRES", "ROWFERRY_TEST_MYSQL", "ROWFERRY_TEST_MSSQL"))
    }

    pub fn login(self) -> (Address, String) {
        let (location, options) = rowferry::providers::registry().locate(&self.url(), Path::new("")).unwrap();
        (location.address().unwrap().clone(), options.get("password").unwrap().to_owned())
    }

    async fn rows(self, database: &str, sql: &str) -> Rows {
        let (Address { host, port, user, .. }, password) = self.login();
        let port = port.unwrap_or(self.pick(5432, 3306, 1433));
        match self {
            Self::Postgres => {
                let mut config = tokio_postgres::Config::new();
                config.host(host).port(port).user(user).password(password).dbname(database).options("-c timezone=UTC");
                let (client, connection) = config.connect(tokio_postgres::NoTls).await?;
                tokio::spawn(connection);
                let row = |message| match message {
                    SimpleQueryMessage::Row(row) => {
                        Some((0..row.len()).map(|at| row.get(at).map(str::to_owned)).collect())
                    }
                    _ => None,
                };
                Ok(client.simple_query(sql).await?.into_iter().filter_map(row).collect())
            }
            Self::MySql => {
                let options =
                    mysql_async::OptsBuilder::default().ip_or_hostname(host).tcp_port(port).prefer_socket(false);
                let mut conn =
                    mysql_async::Conn::new(options.user(Some(user)).pass(Some(password)).db_name(Some(database)))
                        .await?;
                let rows: Vec<mysql_async::Row> = conn.query(sql).await?;
                // An error in a later statement shows only now.
                conn.query_drop("DO 1").await?;
                conn.disconnect().await?;
                Ok(rows
                    .into_iter()
                    .map(|row| row.unwrap().into_iter().map(mysql_async::from_value).collect())
                    .collect())
            }
            Self::SqlServer => {
                let config = tiberius::Config::builder()
                    .host(&host)
                    .port(port)
                    .database(database)
                    .trust_cert()
                    .command_timeout(None);
                let config = config.authentication(tiberius::AuthMethod::sql_server(user, password)).build();
                let socket = tokio::net::TcpStream::connect((host, port)).await?;
                socket.set_nodelay(true)?;
                let mut client = tiberius::Client::connect(config, socket.compat_write()).await?;
                let text = |data: ColumnData| match data {
                    ColumnData::String(text) => text.map(Into::into),
                    ColumnData::I32(number) => number.map(|number| number.to_string()),
                    ColumnData::I64(number) => number.map(|number| number.to_string()),
                    ColumnData::Binary(bytes) => bytes.map(|bytes| format!("{bytes:?}")),
                    other => panic!("cast {other:?} to text"),
                };
                let rows = client.simple_query(sql).await?.into_results().await?.into_iter().flatten();
                Ok(rows.map(|row| row.into_iter().map(text).collect()).collect())
            }
        }
    }

    pub fn try_sql(self, database: &str, sql: &str) -> Result<Vec<String>, String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let rows = runtime.block_on(self.rows(database, sql)).map_err(|error| format!("{error:?}"))?;
        let line = |row: Vec<Option<String>>| {
            row.iter().map(|cell| cell.as_deref().unwrap_or("NULL")).collect::<Vec<_>>().join("|")
        };
        Ok(rows.into_iter().map(line).collect())
    }

    /// Babelfish takes only one CREATE or DROP DATABASE at a time.
    pub fn administer(self, sql: &str) -> Result<Vec<String>, String> {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock();
        self.try_sql(self.pick("postgres", "mysql", "master"), sql)
    }
}

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run this through tests/run"))
}

pub fn endpoint(locator: &str) -> Endpoint {
    let registry = rowferry::providers::registry();
    let (location, options) = registry.locate(locator, Path::new("")).unwrap();
    registry.resolve(location, &options, None, Path::new("")).unwrap()
}

pub struct Database {
    pub server: Server,
    pub name: String,
    /// With the password, quoted for a command line.
    pub url: String,
}

impl Database {
    /// One that does not exist yet.
    pub fn unmade(server: Server) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("rowferry_test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Self { server, url: shlex::try_quote(&format!("{}/{name}", server.url())).unwrap().into(), name }
    }

    pub fn new(server: Server) -> Self {
        let database = Self::unmade(server);
        server.administer(&format!("CREATE DATABASE {}", database.name)).unwrap();
        database
    }

    /// Statements are parted by a line that says GO.
    #[track_caller]
    pub fn with(server: Server, script: &str) -> Self {
        let database = Self::new(server);
        script.split("\nGO\n").for_each(|sql| drop(database.sql(sql)));
        database
    }

    /// Each row as its values joined by `|`.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> Vec<String> {
        self.server.try_sql(&self.name, sql).unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    /// Hidden ones too.
    pub fn tables(&self) -> Vec<String> {
        let schema = self.server.pick("'public'", "DATABASE()", "'dbo'");
        self.sql(&format!("SELECT lower(TABLE_NAME) FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = {schema} AND TABLE_TYPE <> 'VIEW' ORDER BY 1"))
    }

    pub fn address(&self) -> Address {
        self.server.login().0.with_database(&self.name)
    }

    pub fn endpoint(&self) -> Endpoint {
        endpoint(&format!("{}/{}", self.server.url(), self.name))
    }

    /// A locator for it, if it is on PostgreSQL.
    #[cfg(feature = "odbc")]
    pub fn odbc(&self) -> String {
        let (Address { host, port, user, .. }, password) = self.server.login();
        let (port, name) = (port.unwrap(), &self.name);
        format!(
            "odbc:Driver=PostgreSQL Unicode;Server={host};Port={port};Database={name};UID={user};PWD={{{password}}}"
        )
    }

    pub fn is_babelfish(&self) -> bool {
        self.server == Server::SqlServer && self.sql("SELECT @@VERSION")[0].starts_with("Babelfish")
    }

    #[track_caller]
    pub fn await_rows(&self, sql: &str, expected: &[&str]) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while self.sql(sql) != expected {
            assert!(Instant::now() < deadline, "{sql} never gave {expected:?}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self.server.administer(&format!(
            "DROP DATABASE {}{}",
            self.name,
            self.server.pick(" WITH (FORCE)", "", "")
        ));
    }
}

/// Makes a test of each function for each server.
macro_rules! on_each_server {
    ($($test:ident),+ $(,)?) => {
        $crate::support::server::on_each_server!(@ postgres Postgres $($test)+);
        $crate::support::server::on_each_server!(@ mysql MySql $($test)+);
        $crate::support::server::on_each_server!(@ mssql SqlServer $($test)+);
    };
    (@ $module:ident $server:ident $($test:ident)+) => {
        mod $module {
            $(#[test]
            #[ignore = "needs a server"]
            fn $test() {
                super::$test(crate::support::server::Server::$server);
            })+
        }
    };
}
pub(crate) use on_each_server;
