//! What `push` says to a server, and of it. `tests/services` pushes to a real ClickHouse.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::Machine;
use crate::transcript::{Transcript, machine};

/// A server that gives every request the same answer. Returns its address and the requests' heads.
fn answering(status: &'static str, body: &'static str) -> (String, Receiver<String>) {
    answering_through(|stream| stream, status, body)
}

fn answering_through<S: Read + Write>(
    wrap: impl Fn(TcpStream) -> S + Send + 'static,
    status: &'static str,
    body: &'static str,
) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (heads, received)) = (listener.local_addr().unwrap().to_string(), channel());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut head) = (BufReader::new(wrap(stream.unwrap())), String::new());
            while stream.read_line(&mut head).is_ok_and(|length| length > 2) {}
            if head.is_empty() {
                continue;
            }
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
            stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
            let _ = heads.send(head);
            let answer = format!(
                "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
            stream.get_mut().write_all(answer.as_bytes()).unwrap();
        }
    });
    (address, received)
}

fn member() -> Machine {
    machine(&[&Transcript::new("s").command("build").reply(1)])
}

#[test]
fn credentials_are_sent_in_a_header_and_never_printed() {
    let (address, heads) =
        answering("403 Forbidden", "Code: 516. pusher with s3/cret: Authentication failed");
    let from_variables = member().env("CLICKHOUSE_USER", "pusher").env("CLICKHOUSE_PASSWORD", "s3/cret");
    for (machine, url) in [
        (from_variables, format!("http://{address}/?database=costs")),
        (member(), format!("http://pusher:s3%2Fcret@{address}/?database=costs")),
        (member(), format!("http://{address}/?user=pusher&database=costs&password=s3%2Fcret")),
    ] {
        let done = machine.run(&["push", &url]);
        assert_eq!((done.code, done.stdout.as_str()), (2, ""));
        assert!(
            done.stderr.contains("403") && done.stderr.contains("Authentication failed"),
            "{}",
            done.stderr
        );
        assert!(!done.stderr.contains("cret") && !done.stderr.contains("pusher"), "{}", done.stderr);
        let head = heads.try_recv().unwrap();
        assert!(
            head.starts_with("POST /?database=costs HTTP") && head.contains("Basic cHVzaGVyOnMzL2NyZXQ="),
            "{head}"
        );
    }
}

#[test]
fn a_url_that_cannot_be_used_is_not_repeated() {
    let (address, heads) = answering("200 OK", "");
    for url in [
        format!("me:secret@{address}"),
        format!("ftp://me:secret@{address}"),
        format!("http://{address}/secret@x"),
    ] {
        let done = member().run(&["push", &url]);
        assert!(done.code == 2 && done.stderr.contains("URL") && !done.stderr.contains("secret"), "{done:?}");
    }
    assert!(heads.try_recv().is_err());
}

#[test]
fn an_answer_that_is_not_clickhouses_is_a_failure() {
    for (status, body, message) in [
        ("200 OK", "<html>Sign in</html>", "is not what ClickHouse gives on success: <html>Sign in"),
        ("302 Found", "", "the server answered 302"),
        ("500 Internal Server Error", "Code: 243.\nNot enough space", "Code: 243. Not enough space"),
    ] {
        let done = member().run(&["push", &format!("http://{}", answering(status, body).0)]);
        assert!(done.code == 2 && done.stderr.contains(message), "{done:?}");
    }
}

#[test]
fn over_https_nothing_is_sent_until_the_certificate_is_trusted() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = own.signing_key.serialize_der().try_into().unwrap();
    #[expect(deprecated, reason = "the provider that `push` uses")]
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key);
    let config = Arc::new(config.unwrap());
    let secure = move |stream| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
    let (address, heads) = answering_through(secure, "200 OK", "");
    let (url, machine) = (format!("https://{address}/"), member());

    let refused = machine.run(&["push", &url]);
    assert!(refused.code == 2 && refused.stderr.contains("certificate"), "{refused:?}");
    assert!(heads.try_recv().is_err());

    let authority = machine.write("authority.pem", "no certificate");
    let machine = machine.env("SSL_CERT_FILE", authority.to_str().unwrap());
    assert!(machine.run(&["push", &url]).stderr.contains("SSL_CERT_FILE holds no certificate"));
    machine.write(&authority, own.cert.pem().replace('\n', "\r\n"));
    machine.ok(&["push", &url]);
    assert!(heads.recv().unwrap().starts_with("POST"));
}

#[test]
fn each_scheme_has_its_own_proxy_variable() {
    let ((server, direct), (proxy, relayed)) = (answering("200 OK", ""), answering("502 Bad Gateway", ""));
    let (url, proxy) = (format!("http://{server}"), format!("http://{proxy}"));
    for (variables, is_direct) in [
        (&[("HTTPS_PROXY", proxy.as_str())][..], true),
        (&[("http_proxy", &proxy)], false),
        (&[("ALL_PROXY", &proxy)], false),
        (&[("HTTP_PROXY", &proxy), ("NO_PROXY", "example.com, 127.0.0.1")], true),
    ] {
        let machine = variables.iter().fold(member(), |machine, (name, value)| machine.env(name, value));
        assert_eq!(machine.run(&["push", &url]).code, if is_direct { 0 } else { 2 }, "{variables:?}");
        assert_eq!((direct.try_iter().count() > 0, relayed.try_iter().count() > 0), (is_direct, !is_direct));
    }
}
