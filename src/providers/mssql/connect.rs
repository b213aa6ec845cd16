use std::io;

use tiberius::error::Error;
use tiberius::{AuthMethod, Config, EncryptionLevel, SqlBrowser};
use tokio::net::TcpStream;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

use super::link::SqlServerLink;
use super::{AUTH, CERTIFICATE_NAME, STRICT};
use crate::data::Problem;
use crate::server::{Failure, Link, Login, Tls, Wire};

pub type Client = tiberius::Client<Compat<TcpStream>>;

/// An encrypted connection takes packets of at most 16,383 bytes.
const PACKET_SIZE: u32 = 15_872;
/// A server's `user options` may differ. Without ANSI_WARNINGS, text that is too long would be cut.
const SETTINGS: &str = "SET ANSI_NULLS ON; SET ANSI_PADDING ON; SET ANSI_WARNINGS ON; SET ANSI_NULL_DFLT_ON ON; \
    SET ARITHABORT ON; SET CONCAT_NULL_YIELDS_NULL ON; SET QUOTED_IDENTIFIER ON; SET NUMERIC_ROUNDABORT OFF; \
    SET NOCOUNT OFF; SET XACT_ABORT OFF; SET IMPLICIT_TRANSACTIONS OFF; SET TEXTSIZE 2147483647; SELECT @@VERSION";

pub fn connect(login: &Login, mut wire: Wire) -> Result<SqlServerLink, Failure> {
    let (mut config, address) = (config(login)?, &login.address);
    let asks_browser = !address.instance.is_empty() && address.port.is_none();
    let client = login.handshake(&mut wire, async {
        let socket = if asks_browser {
            let mut named = config.clone();
            named.instance_name(&address.instance);
            TcpStream::connect_named(&named).await.map_err(|error| no_instance(error, login))?
        } else {
            TcpStream::connect((address.host.as_str(), address.port.unwrap_or(1433))).await.map_err(Failure::Network)?
        };
        match log_in(config.clone(), socket).await {
            // Azure's gateway sends clients on to the node that has the database.
            Err(Error::Routing { host, port }) => {
                let host = host.split('\\').next().unwrap_or_default();
                config.host(host);
                config.port(port);
                log_in(config, TcpStream::connect((host, port)).await.map_err(Failure::Network)?).await
            }
            other => other,
        }
        .map_err(|error| failure(error, login))
    })?;
    let mut link = SqlServerLink { client, wire, is_babelfish: false, end_identity: None };
    let version = link.fetch(SETTINGS, &[]).map_err(Failure::Other)?;
    link.is_babelfish = version.first().is_some_and(|record| record.text(0).starts_with("Babelfish"));
    Ok(link)
}

async fn log_in(config: Config, socket: TcpStream) -> Result<Client, Error> {
    socket.set_nodelay(true)?;
    socket2::SockRef::from(&socket)
        .set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(crate::server::KEEPALIVE))?;
    Client::connect(config, socket.compat_write()).await
}

fn config(login: &Login) -> Result<Config, Failure> {
    let (mut config, address) = (Config::new(), &login.address);
    config.host(&address.host);
    config.application_name("rowferry");
    config.packet_size(PACKET_SIZE);
    config.handshake_timeout(None);
    config.command_timeout(None);
    config.authentication(authentication(login)?);
    if let Some(port) = address.port {
        config.port(port);
    }
    if !address.database.is_empty() {
        config.database(&address.database);
    }
    if let Some(name) = login.options.get(CERTIFICATE_NAME.key) {
        config.hostname_in_certificate(name);
    }
    config.encryption(match login.tls {
        Tls::Off => EncryptionLevel::NotSupported,
        _ if login.options.flag(&STRICT) => EncryptionLevel::Strict,
        _ => EncryptionLevel::Required,
    });
    if login.tls != Tls::Verify {
        config.trust_cert();
    } else if login.ca_file().is_some() {
        login.authorities()?.into_iter().for_each(|certificate| config.trust_cert_ca_bundle(certificate.to_vec()));
    }
    Ok(config)
}

fn authentication(login: &Login) -> Result<AuthMethod, Failure> {
    let user = login.address.user.as_str();
    let kind = login.options.get(AUTH.key).unwrap_or(if user.contains('\\') { "windows" } else { "sql" });
    match (kind, user, login.password()) {
        #[cfg(windows)]
        ("windows", "", _) => Ok(AuthMethod::Integrated),
        ("token", _, Some(token)) => Ok(AuthMethod::aad_token(token)),
        ("windows" | "sql", "", _) => Err(Failure::Other(
            Problem::usage("no user is named").fix("Name a SQL Server login, or a Windows account as DOMAIN\\name."),
        )),
        // A wrong guess would count towards locking the account.
        (_, _, None) => Err(Failure::Login(String::new())),
        ("windows", _, Some(password)) => Ok(AuthMethod::windows(user, password)),
        (_, _, Some(password)) => Ok(AuthMethod::sql_server(user, password)),
    }
}

fn no_instance(error: Error, login: &Login) -> Failure {
    let Error::Conversion(_) = error else { return failure(error, login) };
    let (host, instance) = (&login.address.host, &login.address.instance);
    Failure::Other(Problem::source(format!("the SQL Server Browser on {host} did not name a port for {instance}")).fix(
        "Check the instance's name, and that the Browser runs and UDP port 1434 is open. Or give the instance's port.",
    ))
}

fn failure(error: Error, login: &Login) -> Failure {
    match error {
        Error::Server(refusal) => match refusal.code() {
            4060 | 911 | 40_508 => Failure::NoDatabase(format!(
                "the database {} is not there, or not open to this login",
                login.address.database
            )),
            18_456 | 18_452 => Failure::Login(refusal.message().trim_end_matches('.').to_owned()),
            _ => Failure::Other(Problem::source(refusal.message())),
        },
        Error::Protocol(words) if words.contains("encryption level") => Failure::NoTls,
        // What follows the cause is advice for programmers.
        Error::Tls(words) => {
            Failure::Handshake(words.split(" To connect anyway").next().unwrap_or_default().to_owned())
        }
        Error::Io { message, .. } if message.contains("certificates") => Failure::Handshake(message),
        Error::Io { kind, message } => Failure::of_io(io::Error::new(kind, message)),
        other => Failure::Network(io::Error::other(other.to_string())),
    }
}
