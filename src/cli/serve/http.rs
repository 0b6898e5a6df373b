//! Who gets an answer: a GET on loopback, for a name of this machine, below the token.

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use oxhttp::model::header::{self, HeaderName, HeaderValue};
use oxhttp::model::{Body, Method, Request, Response, StatusCode};
use oxhttp::{ListeningServer, Server};
use sha2::{Digest, Sha256};
use tempfile::SpooledTempFile;

/// Any other name may be a site's own, which it has pointed at this machine. Any port will do, since a
/// tunnel changes it.
const OWN_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const HEADERS: [(HeaderName, &str); 5] = [
    (header::CACHE_CONTROL, "no-store"),
    // The rest of the policy is in the page, which the one file needs too.
    (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::ALLOW, "GET, HEAD"),
];
const NO_TOKEN: &str = "This address lacks the token of the running `cmdmeter serve`, which is new at each start. \
    Open the address that it printed; a bookmark's part after the token still works there.";

pub enum Answer {
    Page(StatusCode, String),
    /// With a name for the file, which is plain ASCII.
    Csv(String, SpooledTempFile),
    Text(StatusCode, String),
}

/// Asked before the slow first reading, so that a taken port is said at once.
pub fn free_port(wanted: Option<u16>) -> Result<u16> {
    let wanted = wanted.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).with_context(|| {
        format!("cannot listen on port {wanted}; give another with --port, or leave it out")
    })?;
    Ok(listener.local_addr()?.port())
}

/// `answer` gets the path below the token, and the query. Returns the address of the first page.
pub fn listen(
    port: u16,
    answer: impl Fn(&str, &str) -> Answer + Send + Sync + 'static,
) -> Result<(ListeningServer, String)> {
    let token = format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?);
    let address = format!("http://127.0.0.1:{port}/{token}/");
    let server = Server::new(move |request| {
        let mut response = respond(request, &token, &answer);
        response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
        if request.method() == Method::HEAD {
            *response.body_mut() = Body::empty();
        }
        response
    });
    let server = server.bind((Ipv4Addr::LOCALHOST, port)).spawn();
    Ok((server.with_context(|| format!("cannot listen on port {port}"))?, address))
}

fn respond(request: &Request<Body>, token: &str, answer: impl Fn(&str, &str) -> Answer) -> Response<Body> {
    let refusal = |status, reason: &str| response(Answer::Text(status, reason.to_owned()));
    let path = request.uri().path().trim_start_matches('/');
    let (given, page) = path.split_once('/').map_or((path, None), |(given, page)| (given, Some(page)));
    if !is_for_this_machine(request) {
        return refusal(StatusCode::FORBIDDEN, "cmdmeter answers only as 127.0.0.1 or localhost.");
    }
    // Comparing hashes takes as long for a near guess as for a far one.
    if Sha256::digest(given) != Sha256::digest(token) {
        return refusal(StatusCode::FORBIDDEN, NO_TOKEN);
    }
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        return refusal(StatusCode::METHOD_NOT_ALLOWED, "The pages are read-only.");
    }
    let query = request.uri().query();
    match page {
        Some(page) => response(answer(page, query.unwrap_or_default())),
        // Links are relative, and would lose a token that no slash follows.
        None => {
            let location = format!("/{token}/{}", query.map(|query| format!("?{query}")).unwrap_or_default());
            with(refusal(StatusCode::FOUND, ""), header::LOCATION, &location)
        }
    }
}

fn is_for_this_machine(request: &Request<Body>) -> bool {
    let is_own = |name: &str| OWN_NAMES.iter().any(|own| own.eq_ignore_ascii_case(name));
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let authority = host.and_then(|host| host.parse::<oxhttp::model::uri::Authority>().ok());
    authority.is_some_and(|it| is_own(it.host()) && !it.as_str().contains('@'))
        && request.uri().host().is_some_and(is_own)
}

fn response(answer: Answer) -> Response<Body> {
    let of = |status, kind: &str, body: Body| {
        let mut response = with(Response::new(body), header::CONTENT_TYPE, &format!("{kind}; charset=utf-8"));
        *response.status_mut() = status;
        response
    };
    match answer {
        Answer::Page(status, html) => of(status, "text/html", html.into()),
        Answer::Text(status, text) => of(status, "text/plain", (text + "\n").into()),
        Answer::Csv(name, file) => {
            let response = of(StatusCode::OK, "text/csv", Body::from_read(file));
            with(response, header::CONTENT_DISPOSITION, &format!("attachment; filename=\"{name}\""))
        }
    }
}

fn with(mut response: Response<Body>, name: HeaderName, value: &str) -> Response<Body> {
    response.headers_mut().extend(HeaderValue::from_str(value).ok().map(|value| (name, value)));
    response
}
