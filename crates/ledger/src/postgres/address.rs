//! A `postgres://` URL, read as libpq reads it.

use std::env;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::Host;

use super::failure::Failure;
use super::tls::Tls;

const FORM: &str = "a ledger's URL is postgres://USER:PASSWORD@HOST:PORT/DATABASE, with any @, / or ? in a name or a \
                    password written as %40, %2F or %3F";

#[derive(Clone)]
pub(super) struct Address {
    pub config: Config,
    pub tls: Tls,
}

impl Address {
    /// An error quotes no part of the URL, since any part of a wrong one may be the password.
    pub fn parse(url: &str) -> Result<Self, String> {
        let (scheme, rest) = url.split_once("://").ok_or(FORM)?;
        let (user, place) = rest.split_once('@').unwrap_or(("", rest));
        let is_postgres = ["postgres", "postgresql"].iter().any(|known| scheme.eq_ignore_ascii_case(known));
        if !is_postgres || user.contains(['/', '?']) || place.contains('@') {
            return Err(FORM.to_owned());
        }
        let (start, query) = rest.split_once('?').unwrap_or((rest, ""));
        // The driver knows few of libpq's options for TLS, so they are taken out.
        let mut options: Vec<_> = query.split('&').filter(|option| !option.is_empty()).collect();
        let mut take = |name: &str| {
            let given = options.extract_if(.., |option| option.split('=').next() == Some(name)).last();
            let value = given.and_then(|option| option.split_once('=')).map(|(_, value)| percent_decode_str(value));
            value.map(|value| value.decode_utf8_lossy().into_owned()).or_else(|| variable(name))
        };
        let tls = Tls::new(take("sslmode"), take("sslrootcert"), take("sslcert").zip(take("sslkey")))?;
        let url = format!("postgres://{start}?{}", options.join("&"));
        let mut config: Config = url.parse().map_err(|error| format!("{}; {FORM}", Failure::Database(error)))?;
        if config.get_hosts().is_empty() {
            return Err(format!("the URL names no host; {FORM}"));
        }
        if let Some(password) = variable("password").filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_application_name().is_none() {
            config.application_name("checkrein");
        }
        config.ssl_mode(tls.mode());
        Ok(Self { config, tls })
    }

    /// The URL without its user, password or options.
    pub fn place(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name,
            _ => "",
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        format!("postgres://{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }
}

/// What libpq's variable for an option holds.
fn variable(option: &str) -> Option<String> {
    env::var(format!("PG{}", option.to_ascii_uppercase())).ok().filter(|value| !value.is_empty())
}
