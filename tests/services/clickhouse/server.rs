//! A real ClickHouse on loopback, and a relay to it that breaks connections.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Machine;

pub struct ClickHouse {
    process: Child,
    address: String,
    _files: Machine,
}

impl ClickHouse {
    /// Beside the open `default` user there is `pusher`, whose password is `s3cret`.
    pub fn start() -> Self {
        let files = Machine::new();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let user = |name, password| {
            format!(
                "<{name}><password>{password}</password><networks><ip>127.0.0.1</ip></networks>
                 <profile>default</profile><quota>default</quota></{name}>"
            )
        };
        let users = user("default", "") + &user("pusher", "s3cret");
        files.write(
            "users.xml",
            format!("<yandex><profiles><default/></profiles><quotas><default/></quotas><users>{users}</users></yandex>"),
        );
        let config = files.write(
            "config.xml",
            format!(
                "<yandex><listen_host>127.0.0.1</listen_host><http_port>{port}</http_port><path>{}/data/</path>
                 <users_config>users.xml</users_config><mark_cache_size>16777216</mark_cache_size>
                 <timezone>Asia/Tokyo</timezone><logger><level>error</level></logger></yandex>",
                files.home().display()
            ),
        );
        let mut command = files.command("clickhouse-server", &["--config-file", config.to_str().unwrap()]);
        // Debian puts it where only root's PATH looks.
        command.env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
        let process = command.current_dir(files.home()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let process = process.expect("clickhouse-server must be installed");
        let server = Self { process, address: format!("127.0.0.1:{port}"), _files: files };
        let began = Instant::now();
        while TcpStream::connect(&server.address).is_err() {
            assert!(began.elapsed() < Duration::from_secs(60), "ClickHouse did not start");
            thread::sleep(Duration::from_millis(50));
        }
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn run(&self, sql: &str) -> String {
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().new_agent();
        let url = format!("{}/?output_format_json_quote_64bit_integers=0", self.url());
        let mut response = agent.post(url).send(sql).unwrap();
        let answer = response.body_mut().read_to_string().unwrap();
        assert!(response.status().is_success(), "{sql}: {answer}");
        answer
    }

    pub fn rows(&self, query: &str) -> Vec<Value> {
        let answer = self.run(&format!("{query} FORMAT JSONEachRow"));
        answer.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A URL that leads here, and the fault that its next requests will meet.
    pub fn relay(&self) -> (String, Arc<Mutex<Fault>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, fault) =
            (format!("http://{}", listener.local_addr().unwrap()), Arc::new(Mutex::new(Fault::None)));
        let (address, shared) = (self.address.clone(), fault.clone());
        thread::spawn(move || {
            for client in listener.incoming() {
                let (server, fault) = (TcpStream::connect(&address).unwrap(), shared.clone());
                thread::spawn(move || relay(&client?, &server, &fault));
            }
        });
        (url, fault)
    }
}

impl Drop for ClickHouse {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[derive(Clone, Copy)]
pub enum Fault {
    None,
    /// The connection breaks once this many bytes have been sent.
    CutAfter(usize),
    /// An insert is carried out, but its answer never arrives.
    LostAnswer,
}

fn relay(client: &TcpStream, server: &TcpStream, fault: &Mutex<Fault>) -> io::Result<()> {
    let is_inserting = Mutex::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let (mut client, mut server, mut answer) = (client, server, [0; 4096]);
            while let size @ 1.. = server.read(&mut answer)? {
                let is_lost = matches!(*fault.lock().unwrap(), Fault::LostAnswer);
                if is_lost && *is_inserting.lock().unwrap() {
                    break;
                }
                client.write_all(&answer[..size])?;
            }
            client.shutdown(Shutdown::Both)
        });
        let (mut client, mut server, mut request) = (client, server, [0; 4096]);
        while let Ok(size @ 1..) = client.read(&mut request) {
            *is_inserting.lock().unwrap() |=
                request[..size].windows(6).any(|word| word == b"run_id") && request[..size].contains(&b'{');
            let mut passed = size;
            if let Fault::CutAfter(left) = &mut *fault.lock().unwrap() {
                passed = size.min(*left);
                *left -= passed;
            }
            if server.write_all(&request[..passed]).is_err() || passed < size {
                break;
            }
        }
        let _ = client.shutdown(Shutdown::Both);
        server.shutdown(Shutdown::Both)
    })
}
