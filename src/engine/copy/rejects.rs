//! The file in which rows are set aside: each as it was in the source, after its line and its reason.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Copy;
use crate::connect::{Description, Options, Punctuation, Role, Selection, Session};
use crate::data::{Batch, Numbering, Problem, Result, Value, names, show};
use crate::engine::sieve::BadRows;
use crate::engine::unit::Unit;
use crate::engine::{Causes, Sources, StepReport};
use crate::package::{Step, Task};
use crate::store::{Mark, SavedRejects};
use crate::stream::{GrowingFile, Location, Output, unwritable};

enum Sink {
    /// It appears with the one commit.
    Staged(BufWriter<Output>),
    Growing(Box<GrowingFile>),
}

pub struct Rejects {
    pub causes: Causes,
    most: u64,
    path: PathBuf,
    header: Vec<String>,
    punctuation: Punctuation,
    /// The source is such a file itself, so its rows have a line and a reason already.
    is_replay: bool,
    is_batched: bool,
    /// Begun at the first bad row.
    sink: Option<Sink>,
}

/// A name in the folder that loses no earlier run's rows.
fn free_path(folder: &Path, table: &str) -> PathBuf {
    let path = |stem: &str| folder.join(format!("{stem}.csv"));
    let stem = table.rsplit_once("-rejects").map_or(table, |(before, _)| before);
    path(&names::unused(&format!("{}-rejects", names::for_file(stem)), |stem| path(stem).exists()))
}

/// Says what keeps a file from being the one for rejects.
pub fn check_path(path: &Path, ends: [&Location; 2], sources: &Sources) -> Result<()> {
    let location = Location::File(path.to_owned());
    let kind = sources.registry.choose(&location, &Options::default(), Some(Role::Destination));
    let checked = if ends.iter().any(|end| end.is_same(&location)) {
        Err(Problem::usage("the rejects would take the place of the source or the destination")
            .fix("Choose another name for them."))
    } else if location.packing().is_some() || kind.is_ok_and(|provider| !provider.info().capabilities.fallback) {
        Err(Problem::usage("rejects are written as plain text").fix("End the name in .csv."))
    } else if path.is_file() && !Output::starts_with(path, names::OF_REJECTS[0]) {
        Err(Problem::destination("the file exists, and is not one of rejected rows")
            .fix("Choose another name for the rejects."))
    } else {
        Output::check(path)
    };
    checked.map_err(|problem| problem.about(path.display()))
}

impl Copy<'_> {
    /// `earlier` is given for a copy that commits batches.
    pub(super) fn rejects(
        &self,
        selection: &Selection,
        source: &Description,
        earlier: Option<&Mark>,
        report: &mut StepReport,
    ) -> Result<Option<Rejects>> {
        if self.task.max_errors == 0 {
            return Ok(None);
        }
        let (bound, named) = (self.context.bound, self.task.rejects.as_ref().map(PathBuf::from));
        // Another step's file for a table of this name may not have appeared yet.
        let is_namesake = |step: &&Step| matches!(&step.task, Task::Copy(copy) if copy.max_errors > 0 && (copy.from.table == self.task.from.table));
        let is_shared = bound.package.steps.iter().filter(is_namesake).nth(1).is_some();
        let name = if is_shared { &bound.package.steps[self.context.index].name } else { selection.rows.name() };
        let saved = earlier.and_then(|mark| mark.rejects.as_ref());
        let continued = saved.and_then(|saved| {
            let path = named.clone().or_else(|| Some(bound.base.join(Path::new(&saved.name).file_name()?)))?;
            GrowingFile::reopen(&path, (saved.length, saved.print)).map(|file| (path, Sink::Growing(Box::new(file))))
        });
        report.notes.extend(saved.filter(|_| continued.is_none()).map(|saved| {
            format!(
                "Rows before the checkpoint were set aside in {}, which has been changed or removed since.",
                saved.name
            )
        }));
        let (path, sink) = match (continued, named) {
            (Some((path, sink)), _) => (path, Some(sink)),
            // Somebody has been mending its rows, so it stays as it is.
            (None, Some(path)) if saved.is_some() && path.exists() => {
                (free_path(path.parent().unwrap_or(&bound.base), name), None)
            }
            (None, named) => (named.unwrap_or_else(|| free_path(&bound.base, name)), None),
        };
        check_path(&path, [&self.from.location, &self.to.location], self.context.sources)?;
        let is_replay = source.table.column_names().take(2).eq(names::OF_REJECTS);
        let own = source.table.column_names().skip(if is_replay { 2 } else { 0 });
        Ok(Some(Rejects {
            causes: Causes::after(earlier.map_or(0, |mark| mark.rejected)),
            most: self.task.max_errors,
            path,
            header: names::OF_REJECTS.into_iter().chain(own).map(str::to_owned).collect(),
            punctuation: source.punctuation.clone(),
            is_replay,
            is_batched: earlier.is_some(),
            sink,
        }))
    }
}

impl Rejects {
    pub fn require_some_good(&self, read: u64) -> Result<()> {
        let nothing = || {
            Problem::value("every row is bad, so there is none to take the place of the table's old rows")
                .showing(self.causes.lines())
        };
        if read > 0 && self.causes.rows == read { Err(nothing()) } else { Ok(()) }
    }

    pub fn room(&self) -> u64 {
        self.most.saturating_sub(self.causes.rows)
    }

    /// `batch` has been mapped. Fails at the first row that there is no room for.
    pub fn keep(&mut self, batch: &Batch, bad: &BadRows) -> Result<()> {
        for (row, problem) in bad {
            if self.room() == 0 {
                let limit =
                    format!("That is one more than the {} that may be set aside:", show::counted(self.most, "row"));
                let earlier = self
                    .causes
                    .lines()
                    .into_iter()
                    .filter(|line| Some(line.trim()) != problem.fix.as_deref())
                    .map(|line| format!("  {line}"));
                return Err(problem.clone().showing([limit].into_iter().chain(earlier).collect()));
            }
            if self.is_replay {
                let text = &batch.arena.text[batch.origins[*row].text.range()];
                let line = text.split(&self.punctuation.delimiter).next().unwrap_or_default();
                self.causes.add(&problem.clone().at(format!("source line {line}")));
            } else {
                self.causes.add(problem);
            }
            let line = self.line(batch, *row, problem);
            self.put(&line).map_err(|problem| problem.about(self.path.display()))?;
        }
        Ok(())
    }

    fn line(&self, batch: &Batch, row: usize, problem: &Problem) -> String {
        let (origin, marks) = (batch.origins[row], &self.punctuation);
        // A spreadsheet takes it for text, whatever the names and values in it start with.
        let place = problem.column.as_ref().map_or("refused".to_owned(), |column| format!("column {column}"));
        let reason = format!("{place}: {}", show::printable(&problem.message)).replace(['"', '\'', '\\'], "");
        let reason = Vec::from_iter(reason.split(&marks.delimiter).map(str::trim)).join(" ");
        let field = |cells: &Vec<_>| match batch.arena.get(&cells[row]) {
            Value::Null => String::new(),
            value => marks.field(&value.to_string()),
        };
        let fields = match &batch.arena.text[origin.text.range()] {
            "" => batch.unmapped.iter().map(field).collect::<Vec<_>>().join(&marks.delimiter),
            text => text.to_owned(),
        };
        match fields.splitn(3, &marks.delimiter).collect::<Vec<_>>()[..] {
            [line, _, rest] if self.is_replay => [line, &reason, rest].join(&marks.delimiter),
            _ => {
                let file = names::for_file(&batch.numbering.of_file(origin.line)).replace(&marks.delimiter, "_");
                [format!("{}{file}", Numbering::split(origin.line).1), reason, fields].join(&marks.delimiter)
            }
        }
    }

    fn put(&mut self, line: &str) -> Result<()> {
        let is_first = self.sink.is_none();
        let sink = match self.sink.take() {
            Some(sink) => sink,
            None if self.is_batched => Sink::Growing(Box::new(GrowingFile::new(&self.path).map_err(unwritable)?)),
            None => Sink::Staged(BufWriter::new(Output::create(&Location::File(self.path.clone()))?)),
        };
        let out: &mut dyn Write = match self.sink.insert(sink) {
            Sink::Staged(out) => out,
            Sink::Growing(out) => out,
        };
        if is_first {
            let names: Vec<String> = self.header.iter().map(|name| self.punctuation.field(name)).collect();
            writeln!(out, "{}", names.join(&self.punctuation.delimiter)).map_err(unwritable)?;
        }
        writeln!(out, "{line}").map_err(unwritable)
    }

    /// For the commit of a batch, which comes next, so that no row is in neither place.
    pub fn save(&mut self, mark: &mut Mark) -> Result<()> {
        mark.rejected = self.causes.rows;
        if let Some(Sink::Growing(file)) = &mut self.sink {
            let (length, print) = file.save().map_err(|error| unwritable(error).about(self.path.display()))?;
            let name = self.path.file_name().unwrap_or_default().to_string_lossy().into();
            mark.rejects = Some(SavedRejects { name, length, print });
        }
        Ok(())
    }

    /// The file appears just before the commit, for the same reason.
    pub fn finish(self, unit: &Unit, destination: &Location, report: &mut StepReport) {
        (report.rejected, report.rejects) = (self.causes, self.sink.as_ref().map(|_| self.path.clone()));
        let Some(Sink::Staged(out)) = self.sink else { return };
        let publish = move |_: &mut dyn Session, _: &Sources| {
            Output::finish(out).map_err(|problem| problem.about(self.path.display()))
        };
        unit.check_when_staged(destination, Box::new(publish));
    }
}
