//! The package file: its model, reading, checking, and saving without losing comments.

mod bind;
mod file;
mod merge;
mod model;
mod parse;
mod render;
pub mod templates;
mod variables;

pub use bind::{Bound, Setting};
pub use file::PackageFile;
pub use model::{
    After, Connection, CopyFrom, CopyTask, CopyTo, IfExists, ObjectsTask, Package, SqlTask, Step, TableRole, Task,
    Transaction, UNSAVED,
};
pub use variables::{escape, expand_defaults};

use crate::data::Problem;

/// A problem in a package, and the keys and list positions that lead to it.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub path: Vec<String>,
    pub problem: Problem,
}
