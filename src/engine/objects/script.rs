//! The two files of SQL: a script that does what a run would, and a report of what was not copied.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Assessment;
use super::load::{maps, selection};
use crate::blueprint::{self, Action, Blueprint, TableLoad};
use crate::catalog::Phase;
use crate::connect::{Depth, Endpoint, Flow, Role, Source};
use crate::data::{Cancel, Problem, Result, names, show};
use crate::sql::{Definitions, Inserts};
use crate::stream::{Location, Output, unwritable};
use crate::transform::{Mapper, table_for};

const REPORT_START: &str = "-- What rowferry did not copy";
const SCRIPT_START: &str = "-- A script by rowferry";

/// Whether writing there loses nothing but an earlier file of this kind.
fn is_free(path: &Path, start: &str) -> bool {
    Output::starts_with(path, start) || !path.exists()
}

pub fn write(
    path: &Path,
    assessment: &Assessment,
    ends: [&Endpoint; 2],
    reader: &mut dyn Source,
    cancel: &Cancel,
) -> Result<()> {
    let location = if path == "-" { Location::Standard } else { Location::File(path.to_owned()) };
    if !location.is_stream() && !is_free(path, SCRIPT_START) {
        return Err(Problem::destination("the file exists already")
            .about(path.display())
            .fix("Choose another name for the script."));
    }
    let (blueprint, to) = (&assessment.blueprint, blueprint::databases(ends[1], Role::Destination)?.definitions());
    let mut script = Script {
        to,
        ends,
        out: BufWriter::new(Output::create(&location).map_err(|problem| problem.about(path.display()))?),
    };
    let (source, title) = (ends[0].label(Role::Source), ends[1].info().title);
    writeln!(script.out, "{SCRIPT_START}: {} for {title}. Run it in an empty database.\n", show::printable(&source))
        .map_err(unwritable)?;
    to.habits().preamble.iter().try_for_each(|sql| script.put(sql))?;
    script.actions(blueprint.during(&[Phase::Server, Phase::BeforeRows]))?;
    for load in &blueprint.loads {
        script
            .rows(load, reader, cancel)
            .map_err(|problem| problem.about(ends[0].table_label(Role::Source, &load.label)))?;
        script.actions(load.afterwards.iter())?;
    }
    script.actions(blueprint.during(&[Phase::AfterRows, Phase::Last]))?;
    to.habits().script_end.iter().try_for_each(|sql| script.put(sql))?;
    Output::finish(script.out)
}

struct Script<'a> {
    to: &'static dyn Definitions,
    ends: [&'a Endpoint; 2],
    out: BufWriter<Output>,
}

impl Script<'_> {
    fn put(&mut self, sql: &str) -> Result<()> {
        writeln!(self.out, "{}", self.to.in_script(sql)).map_err(unwritable)
    }

    fn actions<'b>(&mut self, actions: impl Iterator<Item = &'b Action>) -> Result<()> {
        let texts =
            actions.flat_map(|action| action.public_text.as_ref().map_or(&action.sql[..], std::slice::from_ref));
        texts.into_iter().try_for_each(|sql| self.put(sql))
    }

    fn rows(&mut self, load: &TableLoad, reader: &mut dyn Source, cancel: &Cancel) -> Result<()> {
        let (to, selection) = (self.to, selection(&load.from));
        let source = reader.describe(&selection, Depth::Whole, cancel)?.table;
        let mut table = if load.maps.is_empty() { source.clone() } else { table_for(&load.to, load.maps.iter()) };
        for column in table.columns.iter_mut().filter(|_| !load.maps.is_empty()) {
            column.limits = to.limits(&to.native_type(column.data_type));
        }
        let mapper = Mapper::new(&maps(load, &source, &table, self.ends), &source, &table)?;
        let finder = names::Finder::new(table.column_names());
        let columns = Vec::from_iter(mapper.names().iter().filter_map(|name| Some(&table.columns[finder.find(name)?])));
        let (inserts, (before, _, after)) = (Inserts::new(to, &load.to, &columns), to.around_rows(&load.to));
        before.iter().try_for_each(|sql| self.put(sql))?;
        reader.read(&selection, cancel, &mut |batch| {
            mapper.apply_strictly(batch)?;
            let statements = inserts.statements(batch.rows(), |row, column| batch.get(row, column));
            statements.iter().try_for_each(|sql| self.put(sql)).map(Flow::Continue)
        })?;
        after.iter().try_for_each(|sql| self.put(sql))
    }
}

/// Returns a sentence on where the definitions are, if anything was left.
pub fn report(wanted: &Path, blueprint: &Blueprint, source: &Endpoint) -> Option<String> {
    let count = Some(blueprint.left.len() as u64).filter(|count| *count > 0)?;
    let mut text =
        format!("{REPORT_START} from {}, as the source defines it.\n", show::printable(&source.label(Role::Source)));
    for left in &blueprint.left {
        text += &format!("\n-- {}\n", show::printable(&format!("{}: {}", left.label, left.why)));
        text.extend(
            Some(left.definition.trim_end().trim_end_matches(';'))
                .filter(|sql| !sql.is_empty())
                .map(|sql| format!("{sql};\n")),
        );
    }
    let named =
        |stem: &str| PathBuf::from(format!("{stem}.{}", wanted.extension().unwrap_or("sql".as_ref()).display()));
    let other = || {
        named(&names::unused(&wanted.with_extension("").to_string_lossy(), |stem| !is_free(&named(stem), REPORT_START)))
    };
    let path = if is_free(wanted, REPORT_START) { wanted.to_owned() } else { other() };
    let what = format!(
        "{} {} not copied, or not whole",
        show::counted(count, "object"),
        if count == 1 { "is" } else { "are" }
    );
    Some(match Output::save(&path, text.as_bytes()) {
        Ok(()) => format!("{what}. The reasons and the definitions are in {}.", path.display()),
        Err(problem) => format!("{what}, and the report could not be written: {}.", problem.headline()),
    })
}
