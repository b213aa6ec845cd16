//! Types, values, batches, exact casts and inference. Nothing here does I/O.

mod batch;
mod cancel;
mod cast;
mod conventions;
pub mod days;
mod decimal;
mod infer;
pub mod json;
pub mod layout;
mod limit;
pub mod names;
mod number_text;
mod numbering;
mod problem;
mod profile;
mod schema;
pub mod show;
mod spans;
mod time_text;
mod types;
mod value;

pub use batch::{Arena, Batch, Origin, Rejection, Slot, Span};
pub use cancel::Cancel;
pub use cast::{Cast, Misfit};
pub use conventions::{Conventions, DateOrder, DecimalMark, Keyword};
pub use decimal::Decimal;
pub use infer::{Doubt, Inference};
pub use limit::Limit;
pub use numbering::Numbering;
pub use problem::{Kind, Problem, Refused, Remedy, Result};
pub use profile::{TableProfile, Witness};
pub use schema::{Column, Typing};
pub use spans::Spans;
pub use time_text::parse_iso;
pub use types::DataType;
pub use value::{Clock, Datum, OwnedValue, Value};
