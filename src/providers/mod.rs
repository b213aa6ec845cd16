//! The providers, one folder each. This is the only list of them.

mod excel;
mod sqlite;
mod text;

use crate::connect::{Provider, Registry};

pub fn all() -> Vec<&'static dyn Provider> {
    vec![&text::Text, &excel::Excel, &sqlite::Sqlite]
}

pub fn registry() -> Registry {
    Registry::new(all())
}
