use std::io;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::select;
use tokio::net::TcpStream;
use tokio::task::JoinHandle;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{CancelToken, Error, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::server::Wire;
use crate::stream::Address;

/// What is left of a connection once its client has been dropped.
pub struct Line {
    pub wire: Wire,
    pub task: JoinHandle<Result<(), Error>>,
    pub canceller: Canceller,
}

pub struct Canceller {
    pub token: CancelToken,
    pub tls: Option<(MakeRustlsConnect, Address)>,
}

impl Canceller {
    async fn cancel(&self) -> io::Result<()> {
        let Some((tls, address)) = &self.tls else {
            return self.token.cancel_query(NoTls).await.map_err(io::Error::other);
        };
        let tls =
            MakeTlsConnect::<TcpStream>::make_tls_connect(&mut tls.clone(), &address.host).map_err(io::Error::other)?;
        let socket = TcpStream::connect((address.host.as_str(), address.port.unwrap_or_default())).await?.into_std()?;
        // If it closed before the server has sent its session tickets, the server would never read the request.
        let mut held_open = TcpStream::from_std(socket.try_clone()?)?;
        self.token.cancel_query_raw(TcpStream::from_std(socket)?, tls).await.map_err(io::Error::other)?;
        tokio::io::copy(&mut held_open, &mut tokio::io::sink()).await.map(drop)
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        if !self.wire.abandoned {
            return self.wire.briefly(&mut self.task);
        }
        // A server that is working does not notice that its client has gone, and one that is between two messages
        // ignores a cancel.
        let cancelling = async {
            loop {
                // The server often resets the connection once it has read the request.
                let _ = self.canceller.cancel().await;
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        self.wire.briefly(select(&mut self.task, pin!(cancelling)));
    }
}
