//! `copy-database`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};

use super::args::{Pair, StartArgs, described, pair};
use super::{Context, Exit, copy, login, output, packages, wizard};
use crate::blueprint::{self, Content, Existing, Logins, Scope, Selector};
use crate::catalog::ObjectKind;
use crate::connect::Role;
use crate::data::{DataType, Keyword, Problem, Result, show};
use crate::engine::{Assessment, Report, Start};
use crate::package::{ObjectsTask, PackageFile, UNSAVED};
use crate::plan::Transfer;
use crate::wizard::{Launch, review_of};

#[derive(Args)]
pub struct DatabaseArgs {
    /// A server's URL, @NAME or a SQLite file. Without DEST, the wizard starts
    #[arg(value_hint = ValueHint::FilePath)]
    source: Option<String>,
    /// The same. A database that is missing is created, under the source's name unless one is given
    #[arg(value_name = "DEST", value_hint = ValueHint::FilePath)]
    destination: Option<String>,
    /// A database of the source's server, and its new name; repeatable [default: the one in SOURCE]
    #[arg(long = "database", value_name = "NAME[=NEW]")]
    databases: Vec<String>,
    /// Drop all that the destination holds, once the copy is whole
    #[arg(long, conflicts_with = "existing")]
    overwrite: bool,
    /// What to do if the destination holds objects
    #[arg(long, default_value = "stop", value_parser = described(Existing::meaning), ignore_case = true)]
    existing: Existing,
    /// Compare every row, and then drop the source
    #[arg(long = "move", conflicts_with_all = ["schema_only", "data_only", "script"])]
    moves: bool,
    /// The name of a database that --move may drop; asked for on a terminal
    #[arg(long = "confirm", value_name = "NAME", requires = "moves")]
    confirmed: Vec<String>,
    /// Compare every row, and keep the copy only if all are equal
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    start: StartArgs,
    /// Say what would happen and what could not be copied, and change nothing
    #[arg(long, conflicts_with_all = ["save", "json"])]
    review: bool,
    /// Write the SQL to FILE, or - for standard output, and run none of it
    #[arg(long, value_name = "FILE")]
    script: Option<String>,
    /// Where to write what was not copied [default: DATABASE-not-copied.sql]
    #[arg(long, value_name = "FILE")]
    report: Option<String>,
    /// How many tables to load at once [default: the cores, 2 to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: Option<u8>,
    /// An option of the source: password, tls…
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    from: Vec<Pair>,
    /// An option of the destination
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    to: Vec<Pair>,
    /// Write the package to FILE and stop
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// With --save, run the package too
    #[arg(long, requires = "save")]
    run: bool,
    /// Write the result as JSON on standard output
    #[arg(long)]
    json: bool,
    /// An object to copy: a name or a glob, perhaps after its kind, as in 'views:sales*' [default: all]
    #[arg(long = "object", visible_alias = "table", value_name = "NAME", help_heading = "Objects")]
    objects: Vec<String>,
    /// A kind of object to copy
    #[arg(long = "kind", value_name = "KIND", value_parser = kind(), value_delimiter = ',', help_heading = "Objects")]
    kinds: Vec<ObjectKind>,
    /// An object to leave out, written as for --object
    #[arg(long, value_name = "NAME", help_heading = "Objects")]
    exclude: Vec<String>,
    /// A kind of object to leave out, such as triggers
    #[arg(long = "skip-kind", value_name = "KIND", value_parser = kind(), value_delimiter = ',', hide_possible_values = true, help_heading = "Objects")]
    skipped: Vec<ObjectKind>,
    /// Do not add what the chosen objects need
    #[arg(long, help_heading = "Objects")]
    no_dependencies: bool,
    /// Between engines, give a column another type, as in 'orders.day=text' or '*.flag=smallint'
    #[arg(long = "type", value_name = "TABLE.COLUMN=TYPE", value_parser = Scope::parse_type, help_heading = "Objects")]
    types: Vec<(String, DataType)>,
    /// Copy no rows
    #[arg(long, conflicts_with = "data_only", help_heading = "Objects")]
    schema_only: bool,
    /// Copy only rows, into tables that are there
    #[arg(long, help_heading = "Objects")]
    data_only: bool,
    /// Also copy owners and permissions, and these logins
    #[arg(long, default_value = "none", default_missing_value = "used", num_args = 0..=1, value_parser = described(Logins::meaning), help_heading = "Objects")]
    logins: Logins,
}

fn kind() -> impl TypedValueParser<Value = ObjectKind> {
    PossibleValuesParser::new(ObjectKind::WORDS.iter().map(|(word, _)| word))
        .try_map(|word| ObjectKind::from_word(&word))
}

impl DatabaseArgs {
    fn task(&self) -> ObjectsTask {
        let selectors = |names: &[String], kinds: &[ObjectKind]| {
            names.iter().map(|name| Selector::parse(name)).chain(kinds.iter().copied().map(Selector::all)).collect()
        };
        let scope = Scope {
            objects: selectors(&self.objects, &self.kinds),
            exclude: selectors(&self.exclude, &self.skipped),
            without_dependencies: self.no_dependencies,
            content: if self.schema_only {
                Content::Schema
            } else if self.data_only {
                Content::Data
            } else {
                Content::Both
            },
            types: self.types.clone(),
            logins: self.logins,
            existing: if self.overwrite { Existing::Overwrite } else { self.existing },
        };
        ObjectsTask {
            scope,
            verify: self.verify,
            script: self.script.clone(),
            report: self.report.clone(),
            jobs: self.jobs.map(usize::from),
            ..ObjectsTask::default()
        }
    }
}

pub fn copy(args: DatabaseArgs, plain: bool, context: &Context) -> Result<Exit> {
    let (Some(source), Some(destination)) = (&args.source, &args.destination) else {
        return wizard::start(
            Launch { source: args.source, copies_databases: true, keeps_drafts: true, ..Launch::default() },
            plain,
            context,
        );
    };
    if args.json && args.script.as_deref() == Some("-") {
        return Err(Problem::usage("--json and the script cannot both go to standard output"));
    }
    let transfers = match transfers(&args, [source, destination], context) {
        Ok(transfers) => transfers,
        Err(problem) => return output::conclude(Err(vec![problem]), args.json, false),
    };
    context.cancel_on_signal()?;
    if args.review {
        return review(&transfers, context);
    }
    let result = match &args.save {
        None => run(&transfers, args.start.into(), context).map_err(|problem| vec![problem]),
        Some(path) => match save(&transfers, path, context) {
            Ok(()) if args.run => packages::execute(path, &[], args.start.into(), context),
            Ok(()) => return output::conclude(Ok(Default::default()), args.json, true),
            Err(problem) => Err(vec![problem]),
        },
    };
    output::conclude(result.map(|report| (report, Vec::new())), args.json, false)
}

fn transfers(args: &DatabaseArgs, [source, destination]: [&String; 2], context: &Context) -> Result<Vec<Transfer>> {
    let from = context.reach(source, &args.from, Role::Source)?;
    let to = if args.script.is_some() {
        context.resolve(destination, &args.to, Some(Role::Destination))
    } else {
        context.reach(destination, &args.to, Role::Destination)
    }?;
    blueprint::databases(&from, Role::Source).and(blueprint::databases(&to, Role::Destination))?;
    if !args.databases.is_empty() && !from.is_server() {
        return Err(
            Problem::usage("--database is for a server").fix("A file holds one database. Name its copy in DEST.")
        );
    } else if args.databases.len() > 1 && (args.script.is_some() || args.report.is_some()) {
        return Err(Problem::usage("--script and --report are for one database"));
    } else if args.databases.is_empty() && from.database_name().is_empty() {
        let known = from.provider.probe(&from, &context.cancel)?.databases;
        return Err(Problem::usage("no database is named")
            .fix(format!("End SOURCE in /NAME, or give --database. There is {}.", show::list(known, "and"))));
    }
    let named = |text: &String| {
        let (name, into) = text.split_once('=').map_or((text.as_str(), None), |(name, into)| (name, Some(into)));
        Transfer::new([&from, &to], Some(name), into.or((args.databases.len() > 1).then_some(name)), args.task())
    };
    let mut transfers: Vec<Transfer> = args.databases.iter().map(named).collect();
    transfers.extend(args.databases.is_empty().then(|| Transfer::new([&from, &to], None, None, args.task())));
    if args.script.is_none() {
        Transfer::check_together(&transfers)?;
    }
    for transfer in transfers.iter_mut().filter(|_| args.moves) {
        let name = transfer.from.database_name();
        let is_typed = || {
            login::is_attended()
                && crate::prompt::ask_text(&format!("{name} will be dropped. Type its name to go ahead:"))
                    .is_ok_and(|typed| typed.trim() == name)
        };
        if !(args.review || args.confirmed.contains(&name) || (args.confirmed.is_empty() && is_typed())) {
            return Err(Problem::usage(format!("a move drops {name}, and that has not been confirmed"))
                .fix(format!("Add --confirm {}.", shlex::try_quote(&name).unwrap_or_default())));
        }
        transfer.task.drop_source = Some(name);
    }
    Ok(transfers)
}

fn assess(transfer: &Transfer, context: &Context) -> Result<Assessment> {
    Assessment::take(&transfer.task, [&transfer.from, &transfer.to], &context.sources, &context.cancel)
}

fn review(transfers: &[Transfer], context: &Context) -> Result<Exit> {
    let assessments = transfers.iter().map(|transfer| assess(transfer, context)).collect::<Result<Vec<_>>>()?;
    let lines = review_of(&transfers.iter().zip(&assessments).collect::<Vec<_>>(), None);
    output::data(crate::prompt::plain_lines(&lines).map(|line| show::printable(&line).into_owned()))?;
    Ok(if assessments.iter().all(|found| found.blueprint.blockers.is_empty()) { Exit::Done } else { Exit::Failed })
}

fn run(transfers: &[Transfer], start: Start, context: &Context) -> Result<Report> {
    // What would stop a later database should not come to light when the first has been moved.
    for transfer in transfers.iter().skip(1).filter(|_| start != Start::Resume) {
        assess(transfer, context)?.require_clear()?;
    }
    let bound = Transfer::package(transfers, UNSAVED, &context.here, Path::new(""))
        .bind_to_run(&context.sources.registry, Path::new(""))?;
    Ok(packages::run_bound(&bound, start, context))
}

fn save(transfers: &[Transfer], path: &Path, context: &Context) -> Result<()> {
    copy::require_free(path, &transfers[0].to)?;
    let package = Transfer::package(transfers, &PackageFile::name_for(path), &context.here, PackageFile::folder(path));
    copy::save(&package, path, [&transfers[0].from, &transfers[0].to])
}
