//! Two logins to one bucket, against a loopback server that has no files and tells what it was asked.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use siltstone_log::{Location, Logs, Stores, TableHandle};
use siltstone_rules::Warnings;

/// Its address, and the head of each request.
fn empty_bucket() -> (String, mpsc::Receiver<String>) {
    let (server, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map(Result::unwrap);
            sender.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")).unwrap();
            client.write_all(b"HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        }
    });
    (address, requests)
}

fn login(key: &str) -> [(String, String); 2] {
    [("aws_access_key_id", key), ("aws_secret_access_key", "fixed")].map(|(key, value)| (key.into(), value.into()))
}

#[tokio::test]
async fn each_login_has_a_client_of_its_own() {
    let ((address, requests), table) = (empty_bucket(), Location::parse("s3://lake/table").unwrap());
    let options = [("aws_endpoint", &*address), ("aws_allow_http", "true"), ("aws_session_token", "of-the-session")];
    let session = Stores::new(options.map(|(key, value)| (key.into(), value.into())).into_iter().chain(login("OWN")));
    let logs = Logs::new(session.clone(), Warnings::default());
    let folder = |key| session.with_credentials(login(key)).open(&table).unwrap();
    assert!(Arc::ptr_eq(folder("ANN").store(), folder("ANN").store()));

    let own = session.open(&table).unwrap();
    for (folder, key) in [(own.clone(), "OWN"), (folder("ANN"), "ANN"), (folder("BOB"), "BOB"), (own, "OWN")] {
        let log = logs.open_handle(TableHandle::new(folder)).unwrap();
        assert!(log.storage().file("data").unwrap().info().await.unwrap().is_none());
        let request = requests.recv().unwrap();
        assert!(request.contains(&format!("Credential={key}/")), "{request}");
        assert_eq!(request.contains("of-the-session"), key == "OWN");
    }
}
