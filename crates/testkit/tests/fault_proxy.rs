//! The proxy's faults, against a socket of the test's own.

use jucode_testkit::{FaultProxy, within};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

#[tokio::test]
async fn a_stalled_and_throttled_link_loses_nothing_and_a_cut_one_ends() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = FaultProxy::start(listener.local_addr().unwrap()).await;
    let mut client = TcpStream::connect(proxy.address()).await.unwrap();
    let (mut server, _) = listener.accept().await.unwrap();
    proxy.stall();
    server.write_all(&[7; 10_000]).await.unwrap();
    proxy.resume();
    proxy.throttle(1_000_000);
    let mut received = [0; 10_000];
    within("the bytes arrive", client.read_exact(&mut received)).await.unwrap();
    assert_eq!(received, [7; 10_000]);

    proxy.stall();
    server.write_all(b"swallowed").await.unwrap();
    proxy.cut();
    assert_eq!(within("the link ends", client.read(&mut received)).await.unwrap_or(0), 0);
}
