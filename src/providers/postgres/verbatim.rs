//! COPY from one server straight into COPY on another.

use std::pin::pin;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};

use super::errors::explain;
use super::link::PostgresLink;
use crate::connect::Flow;
use crate::data::{Kind, Result};
use crate::server::tabbed::MESSAGE;

impl PostgresLink {
    pub fn copy_out(&mut self, sql: &str, take: &mut dyn FnMut(Vec<u8>, u64) -> Flow) -> Result<u64> {
        let failed = |error| explain(error, Kind::Source, "");
        let copied = self.line.wire.wait(async {
            let mut messages = pin!(self.client.copy_out(sql).await.map_err(failed)?);
            let (mut piece, mut count) = (Vec::with_capacity(MESSAGE + MESSAGE / 8), 0);
            while let Some(message) = messages.try_next().await.map_err(failed)? {
                piece.extend_from_slice(&message);
                count += 1;
                if piece.len() >= MESSAGE
                    && take(std::mem::replace(&mut piece, Vec::with_capacity(MESSAGE + MESSAGE / 8)), count).is_break()
                {
                    return Ok(None);
                }
            }
            // The server sends a message for each row, and one more to end the binary form.
            Ok(take(piece, count).is_continue().then_some(count - u64::from(sql.ends_with("(FORMAT binary)"))))
        });
        self.line.wire.abandoned |= !matches!(copied, Ok(Some(_)));
        copied.map(Option::unwrap_or_default)
    }

    pub fn copy_in(&mut self, sql: &str, pieces: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<()> {
        let failed = |error| explain(error, Kind::Destination, "");
        self.line.wire.wait(async {
            let mut sink = pin!(self.client.copy_in::<_, Bytes>(sql).await.map_err(failed)?);
            for piece in pieces {
                sink.send(piece?.into()).await.map_err(failed)?;
            }
            sink.finish().await.map(drop).map_err(failed)
        })
    }
}
