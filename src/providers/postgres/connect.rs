use std::collections::HashMap;
use std::error::Error as _;
use std::io;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Config, Error, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::line::{Canceller, Line};
use super::link::{PostgresLink, send_ahead};
use super::sharing::Hidden;
use crate::data::Problem;
use crate::server::{Failure, Login, Tls, Wire};

/// From version 14 a server can notice by itself that its client has gone, should every cancel have come too early.
const WATCH_CLIENT: &str = "SELECT set_config('client_connection_check_interval', '1000', false)
                            WHERE current_setting('client_connection_check_interval', true) = '0'";

pub fn connect(login: &Login, mut wire: Wire) -> Result<PostgresLink, Failure> {
    let address = &login.address;
    let tls = (login.tls != Tls::Off).then(|| tls_config(login).map(MakeRustlsConnect::new)).transpose()?;
    let mut config = Config::new();
    config.host(&address.host).port(address.port.unwrap_or_default()).user(&address.user).dbname(&address.database);
    config.application_name(Login::variable("PGAPPNAME").unwrap_or("rowferry".to_owned()));
    config.keepalives_idle(crate::server::KEEPALIVE).keepalives_interval(crate::server::KEEPALIVE / 3);
    config.ssl_mode(if login.tls == Tls::Off { SslMode::Disable } else { SslMode::Require });
    if let Some(password) = login.password() {
        config.password(password);
    }
    if let Some(options) = Login::variable("PGOPTIONS") {
        config.options(options);
    }
    let (client, task) = login.handshake(&mut wire, async {
        match tls.clone() {
            Some(tls) => config.connect(tls).await.map(|(client, connection)| (client, tokio::spawn(connection))),
            None => config.connect(NoTls).await.map(|(client, connection)| (client, tokio::spawn(connection))),
        }
        .map_err(failure)
    })?;
    send_ahead(&client, WATCH_CLIENT);
    let canceller = Canceller { token: client.cancel_token(), tls: tls.map(|tls| (tls, address.clone())) };
    let line = Line { wire, task, canceller };
    let hidden = Hidden { login: login.clone(), tables: Vec::new() };
    Ok(PostgresLink { client, prepared: HashMap::new(), line, hidden, created: None, uncommitted: 0 })
}

fn failure(error: Error) -> Failure {
    let cause = error.source().map(ToString::to_string).unwrap_or(error.to_string());
    match (error.as_db_error(), error.source().and_then(|source| source.downcast_ref::<io::Error>())) {
        (Some(refusal), _) => match *refusal.code() {
            SqlState::INVALID_PASSWORD => Failure::Login(refusal.message().to_owned()),
            SqlState::INVALID_CATALOG_NAME => Failure::NoDatabase(refusal.message().to_owned()),
            SqlState::INVALID_AUTHORIZATION_SPECIFICATION => Failure::Other(
                Problem::source(refusal.message()).fix("Check the user, and that pg_hba.conf lets it in from here."),
            ),
            _ => Failure::Other(Problem::source(refusal.message())),
        },
        (_, Some(network)) => Failure::of_io(
            network.raw_os_error().map_or(io::Error::new(network.kind(), cause), io::Error::from_raw_os_error),
        ),
        _ if cause.contains("does not support TLS") => Failure::NoTls,
        _ if cause.contains("password missing") => Failure::Login(cause),
        _ => Failure::Network(io::Error::other(cause)),
    }
}

fn tls_config(login: &Login) -> Result<ClientConfig, Failure> {
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let builder =
        builder.with_safe_default_protocol_versions().map_err(|error| Failure::Handshake(error.to_string()))?;
    if login.tls != Tls::Verify {
        return Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(Trusting)).with_no_client_auth());
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(login.authorities()?);
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

/// Takes any certificate, also the version 1 kind whose signatures rustls cannot check.
#[derive(Debug)]
struct Trusting;

type Checked<T> = Result<T, rustls::Error>;

impl ServerCertVerifier for Trusting {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Checked<ServerCertVerified> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer,
        _: &DigitallySignedStruct,
    ) -> Checked<HandshakeSignatureValid> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        rustls::crypto::aws_lc_rs::default_provider().signature_verification_algorithms.supported_schemes()
    }
}
