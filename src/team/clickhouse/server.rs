//! ClickHouse's HTTP interface. No message from here holds a credential.

use std::fmt;
use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use rustls::crypto::ring;
use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::answer::Record;
use super::proxy;
use crate::config::Env;

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const REQUEST_PATIENCE: Duration = Duration::from_secs(120);
const MAX_ERROR_BYTES: u64 = 64 << 10;
const QUOTED_CHARACTERS: usize = 400;

pub struct Server {
    agent: Agent,
    /// Scheme, host and port: all of the URL that is ever shown.
    origin: String,
    /// Without credentials.
    url: String,
    user: Option<String>,
    password: Option<String>,
}

impl fmt::Display for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin)
    }
}

impl Server {
    /// Credentials are taken from the environment, else from the URL.
    pub fn new(url: &str, env: &Env) -> Result<Self> {
        let uri = url.trim().parse::<Uri>().ok();
        let parts = uri.as_ref().and_then(|uri| Some((uri, uri.scheme_str()?, uri.authority()?.as_str())));
        let (uri, scheme, authority) = parts
            .filter(|(_, scheme, _)| matches!(*scheme, "http" | "https"))
            .context("expected a URL such as https://clickhouse.example.com:8443/?database=costs")?;
        // After a `/` or `?` in a password, its first half would be taken for the host.
        ensure!(
            authority.matches('@').count() == url.matches('@').count(),
            "the URL has an @ after its host; give credentials in CLICKHOUSE_USER and CLICKHOUSE_PASSWORD"
        );
        let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (mut user, mut password) = login.split_once(':').unwrap_or((login, ""));
        let mut settings = Vec::new();
        for setting in uri.query().unwrap_or_default().split_terminator('&') {
            match setting.split_once('=') {
                Some(("user", value)) => user = value,
                Some(("password", value)) => password = value,
                _ => settings.push(setting),
            }
        }
        let credential = |variable, in_url: &str| match env.var(variable) {
            Some(value) => Some(value.to_string_lossy().into_owned()),
            None => (!in_url.is_empty()).then(|| percent_decode_str(in_url).decode_utf8_lossy().into_owned()),
        };
        let origin = format!("{scheme}://{host}");
        let roots = if scheme == "https" { authorities(env)? } else { RootCerts::WebPki };
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly everywhere")]
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(ring::default_provider().into());
        let agent = Agent::config_builder()
            .tls_config(tls.root_certs(roots).build())
            .proxy(proxy::for_address(uri, env)?)
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_PATIENCE))
            .timeout_global(Some(REQUEST_PATIENCE));
        Ok(Self {
            agent: agent.build().new_agent(),
            url: format!("{origin}{}?{}", uri.path(), settings.join("&")).trim_end_matches('?').to_owned(),
            origin,
            user: credential("CLICKHOUSE_USER", user),
            password: credential("CLICKHOUSE_PASSWORD", password),
        })
    }

    /// Tells this server and database from others.
    pub(super) fn address(&self) -> &[u8] {
        self.url.as_bytes()
    }

    /// Runs a statement that has no result.
    pub(super) fn run(&self, statement: &[u8]) -> Result<()> {
        let answer = self.post(statement)?;
        // An error that comes up after the status was sent is in the body.
        if answer.is_empty() { Ok(()) } else { Err(self.unexpected(&answer)) }
    }

    pub(super) fn select(&self, query: &str) -> Result<Vec<Record>> {
        let answer = self.post(format!("{query} FORMAT JSONEachRow").as_bytes())?;
        answer.lines().map(|line| Record::parse(line).ok_or_else(|| self.unexpected(line))).collect()
    }

    fn post(&self, body: &[u8]) -> Result<String> {
        let mut request = self.agent.post(&self.url);
        if self.user.is_some() || self.password.is_some() {
            request = request.header("Authorization", format!("Basic {}", self.login()));
        }
        let response = request.send(body).map_err(broken)?;
        let status = response.status();
        let mut answer = Vec::new();
        let most = if status.is_success() { u64::MAX } else { MAX_ERROR_BYTES };
        let read = response.into_body().into_reader().take(most).read_to_end(&mut answer);
        let answer = String::from_utf8_lossy(&answer);
        if !status.is_success() {
            let hint = if matches!(status.as_u16(), 401 | 403) {
                " (check CLICKHOUSE_USER and CLICKHOUSE_PASSWORD)"
            } else {
                ""
            };
            bail!("the server answered {status}{hint}: {}", self.quoted(&answer));
        }
        read.map_err(broken)?;
        Ok(answer.trim().to_owned())
    }

    fn login(&self) -> String {
        let (user, password) =
            (self.user.as_deref().unwrap_or("default"), self.password.as_deref().unwrap_or(""));
        BASE64_STANDARD.encode(format!("{user}:{password}"))
    }

    fn unexpected(&self, answer: &str) -> Error {
        anyhow!("the answer is not what ClickHouse gives on success: {}", self.quoted(answer))
    }

    /// The start of an answer, on one line. Servers and proxies repeat credentials in their errors.
    fn quoted(&self, answer: &str) -> String {
        let secrets = [Some(self.login()), self.password.clone(), self.user.clone()];
        let answer =
            secrets.iter().flatten().fold(answer.to_owned(), |text, secret| text.replace(secret, "***"));
        answer.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(QUOTED_CHARACTERS).collect()
    }
}

/// Trusts the public authorities, or else those in `SSL_CERT_FILE`.
fn authorities(env: &Env) -> Result<RootCerts> {
    let Some(file) = env.var("SSL_CERT_FILE") else { return Ok(RootCerts::WebPki) };
    let pem = std::fs::read(file).context("cannot read SSL_CERT_FILE")?;
    let certificate = |item| if let Ok(PemItem::Certificate(found)) = item { Some(found) } else { None };
    let roots: Vec<_> = parse_pem(&pem).filter_map(certificate).collect();
    ensure!(!roots.is_empty(), "SSL_CERT_FILE holds no certificate in PEM form");
    Ok(roots.into())
}

/// Keeps only the cause's text: a broken pipe here must not pass for a closed standard output.
fn broken(cause: impl fmt::Display) -> Error {
    anyhow!("the connection failed ({cause})")
}
