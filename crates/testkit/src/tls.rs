//! Puts TLS in front of a loopback server.

use std::{net::SocketAddr, sync::Arc};

use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer},
};
use tokio_util::task::AbortOnDropHandle;

/// A TLS server for one host name, which passes what it decrypts to a loopback address.
pub struct TlsFront {
    /// Where it listens.
    pub address: SocketAddr,
    /// Its self-signed certificate, in PEM.
    pub certificate: String,
    _server: AbortOnDropHandle<()>,
}

impl TlsFront {
    /// Starts one with a new certificate.
    pub async fn start(host: &str, upstream: SocketAddr) -> Self {
        let made = rcgen::generate_simple_self_signed([host.to_owned()]).unwrap();
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[allow(deprecated, reason = "it warns that ring lacks post-quantum key exchange")]
        let builder = ServerConfig::builder();
        let config = builder.with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key.into());
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let server = tokio::spawn(async move {
            let mut links = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                let handshake = acceptor.accept(client);
                links.spawn(async move {
                    tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(upstream).await?).await
                });
            }
        });
        Self { address, certificate: made.cert.pem(), _server: AbortOnDropHandle::new(server) }
    }
}
