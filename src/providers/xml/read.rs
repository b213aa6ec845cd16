use super::ROW;
use super::plan::{self, Form, Planned, declared_type};
use super::rows::Assembly;
use super::tokens::walk;
use super::tree::Tree;
use crate::catalog::{self, TableEntry};
use crate::connect::options::NULL_TEXT;
use crate::connect::{Deliver, Depth, Description, Options, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, DataType, DecimalMark, Problem, Result, Typing, names, show};
use crate::files::{DeclaredEncoding, Filler, find_encoding, name_columns};
use crate::stream::Input;

/// Names of rows that say nothing of their table.
const PLAIN_NAMES: [&str; 4] = ["row", "record", "item", "entry"];

pub struct XmlSource {
    input: Input,
    stem: String,
    cancel: Cancel,
    encoding: DeclaredEncoding,
    tree: Option<Tree>,
}

impl XmlSource {
    pub fn new(input: Input, stem: String, cancel: &Cancel) -> Self {
        Self { input, stem, cancel: cancel.clone(), encoding: DeclaredEncoding::after("encoding"), tree: None }
    }

    fn tree(&mut self, found: &mut Description, options: &mut Options, cancel: &Cancel) -> Result<&Tree> {
        let charset = find_encoding(found, options, || self.encoding.of(&self.input, cancel))?;
        let tree = self.tree.take().filter(|tree| tree.charset == charset);
        Ok(self.tree.insert(tree.map_or_else(|| Tree::of(&self.input, charset, cancel), Ok)?))
    }

    /// With the element that is the row.
    fn find(&mut self, selection: &Selection, cancel: &Cancel) -> Result<(Description, usize, Vec<Planned>)> {
        let (mut found, mut options, stem) = (Description::default(), selection.options.clone(), self.stem.clone());
        let tree = self.tree(&mut found, &mut options, cancel)?;
        let (rows, entries) = (tree.rows(), entries(tree, &stem));
        found.table.name = selection.rows.name().to_owned();
        let own = catalog::find(&entries, &found.table.name).map(|entry| entries.iter().position(|own| own == entry));
        let own = own.map(|at| at.and_then(|at| rows.get(at).copied()));
        let row = match (options.get(ROW.key), own) {
            (Some(stated), Ok(Some(own))) => Some(stated_row(tree, stated, own, &rows, &entries)?),
            (Some(stated), _) => Some(tree.find(stated, |_| true)?),
            (None, _) if is_workbook(tree) => {
                return Err(Problem::source("it is a workbook in the XML of Excel 2003").fix("Save it as .xlsx."));
            }
            (None, own) => own?,
        };
        let Some(row) = row else { return Ok((found, 0, Vec::new())) };
        let why = if tree.nodes[row].count > 1 {
            format!("it comes {} times", show::count(tree.nodes[row].count))
        } else {
            "nothing repeats".to_owned()
        };
        found.find(&mut options, &ROW, tree.path(row), why);
        let columns = plan::columns(tree, row);
        if columns.len() > Batch::MAX_COLUMNS {
            return Err(Batch::too_wide());
        }
        name_columns(&mut found, &Vec::from_iter(columns.iter().map(|column| column.name.clone())), Typing::Spelled);
        for (column, planned) in found.table.columns.iter_mut().zip(&columns) {
            column.data_type = if declared_type(tree, planned) == "string" { DataType::TEXT } else { DataType::Any };
        }
        found.likely_mark = Some(DecimalMark::Point);
        let nested =
            columns.iter().find(|column| column.form == Form::Elements).map(|column| tree.nodes[column.node].name());
        found.notes.extend(
            nested.map(|name| format!("{name} repeats within a row, and stays XML. With row={name}, each is a row.")),
        );
        let listed = columns.iter().find(|column| column.form == Form::List).map(|column| &column.name);
        found.notes.extend(listed.map(|name| format!("{name} repeats within a row, so its values are JSON arrays.")));
        let is_outside = |at: &usize| {
            let is_table = |at: &usize| *at == row || (rows.contains(at) && !tree.are_related(*at, row));
            let is_read = |at: &usize| is_table(at) || columns.iter().any(|column| column.node == *at);
            let node = &tree.nodes[*at];
            (node.has_text || (node.is_attribute && node.parent > 1)) && !tree.lineage(*at).iter().any(is_read)
        };
        let outside = (1..tree.nodes.len().min(1_000)).find(is_outside).map(|at| tree.path(at));
        found.notes.extend(outside.map(|path| format!("Values outside the rows are not read, such as {path}.")));
        Ok((found, row, columns))
    }
}

fn is_workbook(tree: &Tree) -> bool {
    tree.find("Workbook/Worksheet/Table/Row/Cell", |_| true).is_ok()
}

/// An element belongs to the table that it is in, or else to the first, so that no two tables get the same rows.
fn stated_row(tree: &Tree, stated: &str, own: usize, rows: &[usize], entries: &[TableEntry]) -> Result<usize> {
    let row = tree.find(stated, |at| tree.are_related(at, own))?;
    let owner = rows.iter().position(|table| tree.are_related(row, *table)).unwrap_or(0);
    (rows[owner] == own).then_some(row).ok_or_else(|| {
        Problem::source(format!("{stated} is not in this table"))
            .fix(format!("Copy only the table {}, or leave row out.", entries[owner].name))
    })
}

fn entries(tree: &Tree, stem: &str) -> Vec<TableEntry> {
    let name = |row: &usize| {
        let (node, own) = (&tree.nodes[*row], tree.nodes[*row].name());
        if node.parent > 1 && PLAIN_NAMES.iter().any(|plain| names::same(plain, &own)) {
            tree.nodes[node.parent].name()
        } else {
            own
        }
    };
    let (kind, all) = match &tree.rows()[..] {
        [] | [_] => ("file", vec![stem.to_owned()]),
        rows => ("table", names::distinct(&Vec::from_iter(rows.iter().map(name))).0),
    };
    all.into_iter().map(|name| TableEntry { name, kind, ..TableEntry::default() }).collect()
}

impl Source for XmlSource {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        let (stem, cancel) = (self.stem.clone(), self.cancel.clone());
        if self.tree.is_none() {
            self.tree(&mut Description::default(), &mut Options::default(), &cancel)?;
        }
        Ok(self.tree.as_ref().map(|tree| entries(tree, &stem)).unwrap_or_default())
    }

    fn describe(&mut self, selection: &Selection, _: Depth, cancel: &Cancel) -> Result<Description> {
        self.find(selection, cancel).map(|(found, ..)| found)
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        let (_, row, _) = self.find(selection, cancel)?;
        Ok(self.tree.as_ref().map_or(0, |tree| tree.nodes[row].count))
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (_, row, columns) = self.find(selection, cancel)?;
        let Some(tree) = self.tree.as_ref().filter(|_| !columns.is_empty()) else { return Ok(ReadSummary::default()) };
        let filler = Filler::new(columns.len(), "line", selection, cancel, deliver);
        let mut assembly = Assembly::new(tree, row, &columns, selection.options.get(NULL_TEXT.key), filler);
        let walked =
            walk(&self.input, tree.charset, tree.is_fragment, cancel, &mut |token, text| assembly.see(token, text));
        assembly.filler.finish(walked).map(|_| ReadSummary::default())
    }
}
