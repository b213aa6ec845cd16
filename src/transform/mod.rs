//! Column mappings and stock transforms.

mod adjust;
mod limits;
mod map;
mod mapper;
mod propose;
mod stock;

pub use map::{ColumnMap, Feed, table_for};
pub use mapper::Mapper;
pub use propose::{Route, pair_columns};
pub use stock::Transform;
