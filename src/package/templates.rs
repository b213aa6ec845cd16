//! Starter packages, embedded in the program.

use std::path::Path;

use crate::data::{Problem, Result, names};
use crate::stream::Output;

pub struct Template {
    pub name: &'static str,
    /// Names and contents. The package comes first.
    pub files: &'static [(&'static str, &'static str)],
}

macro_rules! template {
    ($name:literal, $($data:literal),*) => {
        Template {
            name: $name,
            files: &[
                (concat!($name, ".toml"), include_str!(concat!("../../templates/", $name, ".toml"))),
                $(($data, include_str!(concat!("../../templates/", $data)))),*
            ],
        }
    };
}

pub const TEMPLATES: &[Template] = &[
    template!("load-file", "shippers.txt"),
    template!("query-to-workbook", "sales.csv"),
    template!("upsert-with-log", "prices.csv"),
];

impl Template {
    pub fn named(name: &str) -> Result<&'static Self> {
        TEMPLATES.iter().find(|template| template.name == name).ok_or_else(|| {
            Problem::usage(format!("there is no template {name}"))
                .fix(names::suggest(name, TEMPLATES.iter().map(|t| t.name)))
        })
    }

    /// The first line of its opening comment.
    pub fn summary(&self) -> &'static str {
        self.files[0].1.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// Writes its files, or none if one is there already.
    pub fn write(&self, folder: &Path) -> Result<()> {
        if let Some((name, _)) = self.files.iter().find(|(name, _)| folder.join(name).symlink_metadata().is_ok()) {
            return Err(Problem::destination(format!("{name} is here already, so nothing was written"))
                .fix("Move it away, or run this in another folder."));
        }
        self.files.iter().try_for_each(|(name, content)| Output::save(&folder.join(name), content.as_bytes()))
    }
}
