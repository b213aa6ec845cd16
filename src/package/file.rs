use std::path::{Path, PathBuf};

use toml_edit::{Document, Item};

use super::{Bound, Flaw, Package, Setting, merge, parse, render};
use crate::connect::Registry;
use crate::data::{Kind, Problem, show};

/// A package and the text that it was read from.
#[derive(Clone, Debug, PartialEq)]
pub struct PackageFile {
    pub path: PathBuf,
    pub package: Package,
    pub text: String,
}

impl PackageFile {
    /// Reads and checks a package. Every problem is returned, in the order of the file, with its line and column.
    pub fn open(
        path: &Path,
        registry: &Registry,
        overrides: &[(String, String)],
        environment: bool,
    ) -> Result<(Self, Bound), Vec<Problem>> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| vec![Problem::io(Kind::Usage, &error).about(path.display())])?;
        let place = |offset: Option<usize>, problem: Problem| {
            let Some((line, column)) = offset.map(|offset| show::line_and_column(&text, offset)) else {
                return problem;
            };
            let located = Problem::usage(problem.headline()).about(format!("{}:{line}:{column}", path.display()));
            problem.fix.iter().fold(located, Problem::fix)
        };
        let document = Document::parse(text.as_str()).map_err(|error| {
            vec![place(Some(error.span().map_or(0, |span| span.start)), Problem::usage(error.message().trim()))]
        })?;
        let (mut package, mut flaws) = parse::parse(document.as_table());
        if package.name.is_empty() {
            package.name = Self::name_for(path);
        }
        match package.bind(Setting { registry, base: Self::folder(path), overrides, environment }) {
            Ok(bound) if flaws.is_empty() => {
                return Ok((Self { path: path.to_owned(), package, text: text.clone() }, bound));
            }
            Ok(_) => {}
            Err(more) => flaws.extend(more),
        }
        let mut placed: Vec<_> =
            flaws.into_iter().map(|flaw| (offset_of(document.as_item(), &flaw), flaw.problem)).collect();
        placed.sort_by_key(|(offset, _)| *offset);
        Err(placed.into_iter().map(|(offset, problem)| place(offset, problem)).collect())
    }

    /// The folder that a package's relative paths start from.
    pub fn folder(path: &Path) -> &Path {
        path.parent().unwrap_or(Path::new(""))
    }

    pub fn name_for(path: &Path) -> String {
        path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// This file's text with the changes that make it `revised`.
    pub fn revised_text(&self, revised: &Package) -> String {
        let mut document = Document::parse(self.text.clone()).expect("it was parsed when it was opened").into_mut();
        merge::merge(
            document.as_table_mut(),
            render::render(&self.package).as_table(),
            render::render(revised).as_table(),
        );
        document.to_string()
    }
}

impl Package {
    pub fn to_text(&self) -> String {
        let intro = "# A rowferry package. Run it with `rowferry run`, refine it with `rowferry edit`.";
        format!("{intro}\n# Relative paths start from this file's folder.\n\n{}", render::render(self))
    }
}

/// Where the flaw's key stands, or else the nearest table around it.
fn offset_of(root: &Item, flaw: &Flaw) -> Option<usize> {
    let (mut item, mut offset) = (root, (!flaw.path.is_empty()).then_some(0));
    for key in &flaw.path {
        let (span, next) = match (item.as_table_like(), key.parse::<usize>()) {
            (Some(table), _) => (table.key(key).and_then(toml_edit::Key::span), table.get(key)),
            (None, Ok(index)) => (item.get(index).and_then(Item::span), item.get(index)),
            _ => break,
        };
        let Some(next) = next else { break };
        (item, offset) = (next, span.map(|span| span.start).or(offset));
    }
    offset
}
