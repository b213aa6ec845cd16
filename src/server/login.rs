//! Reaching a server: what is sent, how it is protected, and why it failed.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};

use super::options::{CA_FILE, CONNECT_TIMEOUT};
use super::{Driver, Link, Wire};
use crate::connect::options::TLS;
use crate::connect::{Endpoint, Options, Role, Secrets};
use crate::data::{Cancel, Kind, Problem, Remedy, Result};
use crate::stream::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tls {
    Verify,
    /// Encrypted, with whoever answers.
    Trust,
    Off,
}

/// Why a connection was not made.
#[derive(Debug)]
pub enum Failure {
    Network(io::Error),
    /// The server offers no encryption.
    NoTls,
    /// The library's words.
    Handshake(String),
    /// The server's words.
    Login(String),
    NoDatabase(String),
    Other(Problem),
}

impl Failure {
    /// The libraries pass a failed handshake on as one of the network's.
    pub fn of_io(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::InvalidData {
            Self::Handshake(error.to_string())
        } else {
            Self::Network(error)
        }
    }
}

#[derive(Clone)]
pub struct Login {
    pub address: Address,
    pub password: Option<SecretString>,
    pub options: Options,
    pub tls: Tls,
    /// What a password that is asked for is kept under.
    key: String,
}

impl Login {
    pub fn new(driver: &dyn Driver, endpoint: &Endpoint) -> Result<Self> {
        let address =
            endpoint.location.address().ok_or_else(|| Problem::usage("this is not the address of a server"))?;
        let mut login = Self {
            address: address.clone(),
            password: endpoint.secrets.password(address, endpoint.password_reference())?,
            options: endpoint.options.clone(),
            tls: Tls::Verify,
            key: Secrets::key(address),
        };
        driver.complete(&mut login)?;
        if login.address.host.is_empty() {
            "localhost".clone_into(&mut login.address.host);
        }
        Ok(login)
    }

    pub fn password(&self) -> Option<&str> {
        self.password.as_ref().map(ExposeSecret::expose_secret)
    }

    /// Fills a part that is empty.
    pub fn default_to(part: &mut String, value: Option<String>) {
        if part.is_empty() {
            *part = value.unwrap_or_default();
        }
    }

    pub fn variable(name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| !value.is_empty())
    }

    pub fn system_user() -> Option<String> {
        whoami::username().ok()
    }

    pub fn with_database(&self, database: &str) -> Self {
        Self { address: self.address.with_database(database), ..self.clone() }
    }

    pub fn ca_file(&self) -> Option<PathBuf> {
        self.options.get(CA_FILE.key).map(PathBuf::from)
    }

    /// The certificates of the CA file, or else those that this machine trusts.
    pub fn authorities(&self) -> Result<Vec<CertificateDer<'static>>, Failure> {
        let Some(path) = self.ca_file() else { return Ok(rustls_native_certs::load_native_certs().certs) };
        let unreadable = |why: &str| Failure::Other(Problem::usage(format!("the CA file {} {why}", path.display())));
        let text = std::fs::read(&path)
            .map_err(|error| unreadable(&format!("cannot be read: {}", Problem::io(Kind::Usage, &error))))?;
        let found: Option<Vec<_>> = CertificateDer::pem_slice_iter(&text).map(Result::ok).collect();
        found.filter(|found| !found.is_empty()).ok_or_else(|| unreadable("holds no certificate in PEM form"))
    }

    /// The protection to ask for, and whether to go without if the server cannot give it.
    fn protection(&self) -> (Tls, bool) {
        match self.options.get(TLS.key) {
            _ if self.address.is_socket() => (Tls::Off, false),
            Some("off") => (Tls::Off, false),
            Some("trust") => (Tls::Trust, false),
            Some("prefer") => (Tls::Trust, true),
            None if self.address.is_local() && self.ca_file().is_none() => (Tls::Trust, true),
            _ => (Tls::Verify, false),
        }
    }

    /// Sets `tls` to what the connection got.
    pub fn connect(&mut self, driver: &dyn Driver, role: Role, cancel: &Cancel) -> Result<Box<dyn Link>> {
        // Fails only if it is installed already.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let (tls, optional) = self.protection();
        self.tls = tls;
        let mut attempt = driver.connect(self, Wire::new(role, cancel)?);
        if optional && matches!(attempt, Err(Failure::NoTls | Failure::Handshake(_))) {
            self.tls = Tls::Off;
            attempt = driver.connect(self, Wire::new(role, cancel)?);
        }
        let kind = if role == Role::Source { Kind::Source } else { Kind::Destination };
        attempt.map_err(|failure| {
            // A server that is starting or stopping may refuse in any of these ways.
            let may_pass = matches!(failure, Failure::Network(_) | Failure::Handshake(_) | Failure::Other(_));
            let problem = self.explain(failure, driver);
            let may_pass =
                may_pass && !matches!(problem.kind, Kind::Usage | Kind::Cancelled) && problem.remedy.is_none();
            problem.as_kind(kind).transient_if(may_pass)
        })
    }

    /// Waits for a driver's handshake, no longer than the time-out.
    pub fn handshake<T>(&self, wire: &mut Wire, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let seconds = Some(self.options.count(&CONNECT_TIMEOUT) as u64).filter(|seconds| *seconds > 0);
        let timed = async {
            let limit = Duration::from_secs(seconds.unwrap_or(u32::MAX.into()));
            Ok(tokio::time::timeout(limit, work).await.unwrap_or(Err(Failure::Network(io::ErrorKind::TimedOut.into()))))
        };
        wire.wait(timed).map_err(Failure::Other)?
    }

    fn explain(&self, failure: Failure, driver: &dyn Driver) -> Problem {
        let Address { host, user, port, .. } = &self.address;
        let place = match port.or(driver.info().port) {
            Some(port) if !self.address.is_socket() && self.address.instance.is_empty() => {
                format!("port {port} of {host}")
            }
            _ => host.clone(),
        };
        let problem = |message: String, fix: &str| Problem::source(message).fix(fix);
        match failure {
            Failure::Network(error) => match error.kind() {
                io::ErrorKind::ConnectionRefused | io::ErrorKind::NotFound => problem(
                    format!("nothing is listening on {place}"),
                    "Check the host and the port, and that the server is running and takes connections there.",
                ),
                io::ErrorKind::TimedOut => problem(
                    format!("{place} did not answer within {} s", self.options.count(&CONNECT_TIMEOUT)),
                    "A firewall may be in the way, or another program has that port. connect_timeout sets the wait.",
                ),
                _ if error.to_string().contains("lookup") || error.raw_os_error() == Some(11001) => {
                    problem(format!("no host is called {host}"), "Check its spelling, and that you are on its network.")
                }
                _ => problem(
                    format!("{place} could not be reached: {}", Problem::io(Kind::Source, &error)),
                    &format!("Check that it is {} that listens there.", driver.info().title),
                ),
            },
            Failure::NoTls => problem(
                format!("{place} offers no encryption"),
                "Turn TLS on at the server, or set tls=off to send the password and the rows in the clear.",
            ),
            Failure::Handshake(words) => explain_handshake(&words, host),
            Failure::Login(words) => match &self.password {
                None => problem(
                    format!("{user} needs a password"),
                    "Give it with the option password, as ${env:NAME}, ${file:PATH} or ${command:LINE}.",
                ),
                Some(_) => problem(format!("the login was refused: {words}"), "Check the user and the password."),
            }
            .mended_by(Remedy::Password(self.key.clone())),
            Failure::NoDatabase(words) => {
                problem(words, "Check its name. At a destination, create_database=true creates it.")
                    .mended_by(Remedy::Database)
            }
            Failure::Other(problem) => problem,
        }
    }
}

/// Two of the three libraries give rustls's error only as text.
fn explain_handshake(words: &str, host: &str) -> Problem {
    let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
    let what = match () {
        () if has(&["NotValidForName", "not valid for name"]) => format!("is not made out to {host}"),
        () if has(&["Expired", "expired"]) => "has expired".to_owned(),
        () if has(&["CaUsedAsEndEntity", "UnsupportedCertVersion"]) => {
            "is self-signed, in a form that cannot be verified".to_owned()
        }
        () if has(&["UnknownIssuer", "BadSignature", "no usable CA"]) => {
            "is self-signed, or from an authority that this machine does not know".to_owned()
        }
        () if has(&["certificate"]) => "is not valid".to_owned(),
        () => {
            return Problem::source(format!("encryption could not be set up: {words}"))
                .fix("The server needs TLS 1.2 or later. tls=off goes without encryption.");
        }
    };
    Problem::source(format!("the server's certificate {what}"))
        .fix("Name its authority with ca_file, or set tls=trust to encrypt without checking who answers.")
        .mended_by(Remedy::Trust)
}
