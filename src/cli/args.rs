use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueHint};

use super::databases::DatabaseArgs;
use crate::connect::Mode;
use crate::data::Keyword;
use crate::engine::Start;
use crate::plan::Request;

pub type Pair = (String, String);

const EXAMPLES: &str = "\
Examples:
  rowferry orders.csv shop.db                 the wizard, with both ends filled in
  rowferry copy orders.csv shop.db            the same without questions
  rowferry copy shop.db - --table orders      a table as CSV on standard output
  rowferry preview report.xlsx                a quick look
  rowferry copy mssql://ana@db1/Sales postgres://ana@db2/sales --table Orders
  rowferry copy-database mssql://ana@db1/Sales postgres://ana@db2/sales

A source or destination is a file, a server's URL or connection string, or @NAME
for a saved connection.";

/// Copies tables between files and databases. Without a command, it starts the wizard.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, override_usage = "rowferry [--plain] [SOURCE [DEST]]\n       rowferry <COMMAND>")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The file or database to copy from
    #[arg(value_hint = ValueHint::FilePath)]
    pub source: Option<String>,
    /// The file or database to copy to
    #[arg(value_name = "DEST", value_hint = ValueHint::FilePath)]
    pub destination: Option<String>,
    /// Ask line by line instead of filling the screen
    #[arg(long, global = true, display_order = 900)]
    pub plain: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start the wizard on sample data, in a scratch folder
    Demo,
    /// List a source's tables, views or sheets
    Tables {
        #[arg(value_hint = ValueHint::FilePath)]
        source: String,
        /// An option of the source, such as format=sqlite
        #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
        from: Vec<Pair>,
    },
    /// Show a source's columns, their types and the first rows
    Preview(Box<PreviewArgs>),
    /// Copy tables without questions
    Copy(Box<CopyArgs>),
    /// Copy or move whole databases, with their keys, views and all the rest
    CopyDatabase(Box<DatabaseArgs>),
    /// Compare the rows of a source and a destination, and show those that differ
    Verify(Box<VerifyArgs>),
    /// Run a package
    Run {
        package: PathBuf,
        /// Give one of the package's variables another value
        #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
        set: Vec<Pair>,
        #[command(flatten)]
        start: StartArgs,
        /// Check every row of its copies, say which would not fit, and run nothing
        #[arg(long, conflicts_with_all = ["resume", "restart"])]
        rehearse: bool,
        /// Write the result as JSON on standard output
        #[arg(long)]
        json: bool,
    },
    /// Show how the latest runs ended
    History {
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        last: usize,
        /// Write them as JSON on standard output
        #[arg(long)]
        json: bool,
    },
    /// Refine a package in the wizard, keeping its comments
    Edit { package: PathBuf },
    /// Report every problem in a package, and run nothing
    Check { package: PathBuf },
    /// Write a starter package and its sample data here, or list the templates
    New { template: Option<String> },
    /// List, add, test or remove saved connections, which @NAME stands for
    Connections {
        #[command(subcommand)]
        action: Option<ConnectionAction>,
    },
    /// Write a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum ConnectionAction {
    /// List them; one bare name a line when piped
    List,
    /// Save one. A password is saved only as a reference
    Add {
        name: String,
        /// A URL, a connection string or a file
        locator: String,
        /// An option, such as tls=trust or 'password=${env:NAME}'
        #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
        options: Vec<Pair>,
        /// Take the place of one that has this name
        #[arg(long)]
        replace: bool,
    },
    /// Connect, and list the server's databases or say what is wrong
    Test {
        /// A saved name, a URL or a connection string
        name: String,
        #[arg(long = "set", value_name = "KEY=VALUE", value_parser = pair)]
        options: Vec<Pair>,
    },
    /// Forget one
    Remove { name: String },
}

#[derive(Args, Clone, Copy)]
pub struct StartArgs {
    /// Carry on after what the last run of this job committed
    #[arg(long)]
    resume: bool,
    /// Begin again, though an earlier run has left an append half done
    #[arg(long, conflicts_with = "resume")]
    restart: bool,
}

impl From<StartArgs> for Start {
    fn from(args: StartArgs) -> Self {
        match (args.resume, args.restart) {
            (true, _) => Self::Resume,
            (_, true) => Self::Restart,
            _ => Self::Afresh,
        }
    }
}

#[derive(Args)]
pub struct ReadArgs {
    /// A file, a URL, @NAME, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub source: String,
    /// A table, view or sheet to read, or a glob such as 'sales*' [default: all]
    #[arg(long = "table", value_name = "NAME")]
    tables: Vec<String>,
    /// Read a query's result; on a file, the table is named after the file
    #[arg(long, value_name = "SQL", conflicts_with = "tables")]
    query: Option<String>,
    /// An option of the source: format, delimiter, header, encoding, skip_rows, date_order, decimal_mark, null_text, password, tls…
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub from: Vec<Pair>,
    /// Fill a destination column from a source column, given by name or position
    #[arg(long = "map", value_name = "DEST=SOURCE", value_parser = pair, help_heading = "Columns")]
    maps: Vec<Pair>,
    /// Leave a source column out
    #[arg(long = "skip", value_name = "COLUMN", help_heading = "Columns")]
    skips: Vec<String>,
    /// Give a column a type, such as text, bigint, 'decimal(18,2)' or date
    #[arg(long = "type", value_name = "COLUMN=TYPE", value_parser = pair, help_heading = "Columns")]
    types: Vec<Pair>,
    /// trim, upper, lower, 'substring(1,3)', 'parse_date(%d-%m-%y)', 'format_date(%d.%m.%Y)', 'round(2)', 'assume_zone(UTC)', 'local_time(UTC)' or 'null_if(n/a)'
    #[arg(long = "transform", value_name = "COLUMN=TRANSFORM", value_parser = pair, help_heading = "Columns")]
    transforms: Vec<Pair>,
    /// Fill a destination column with one value
    #[arg(long = "constant", value_name = "DEST=VALUE", value_parser = pair, help_heading = "Columns")]
    constants: Vec<Pair>,
}

#[derive(Args)]
pub struct PreviewArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    /// How many rows to print when the output is not a terminal
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub rows: usize,
}

#[derive(Args)]
pub struct CopyArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    /// A file, a URL, @NAME, or - for standard output
    #[arg(value_name = "DEST", value_hint = ValueHint::FilePath, help_heading = None::<&str>)]
    pub destination: String,
    /// The destination table [default: the source table's name, or the file's stem]
    #[arg(long, value_name = "NAME")]
    into: Option<String>,
    /// What to do about the destination table
    #[arg(long, default_value = "create", value_parser = described(Mode::meaning), ignore_case = true)]
    mode: Mode,
    /// An option of the destination: format, delimiter, header, encoding, line_end, password, tls, create_database, keep_identity…
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub to: Vec<Pair>,
    /// Allow truncate or replace on several tables that are not named one by one
    #[arg(long)]
    yes: bool,
    /// Read the destination back, and keep it only if every row is equal
    #[arg(long)]
    verify: bool,
    /// Set up to N bad rows of each table aside, and exit with 3 if there were any
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    max_errors: u64,
    /// The file for those rows [default: TABLE-rejects.csv]
    #[arg(long, value_name = "FILE", requires = "max_errors")]
    rejects: Option<String>,
    /// Commit every N rows, so that --resume can carry on [default: all or nothing]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    batch_rows: Option<u64>,
    #[command(flatten)]
    start: StartArgs,
    /// Check every row, say which would not fit, and write nothing
    #[arg(long, conflicts_with_all = ["save", "resume", "restart"])]
    pub rehearse: bool,
    /// Write the package to FILE and stop
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// With --save, run the package too
    #[arg(long, requires = "save")]
    pub run: bool,
    /// Write the result as JSON on standard output
    #[arg(long)]
    pub json: bool,
    /// A column of a new table's primary key, or one that an upsert matches on
    #[arg(long = "key", value_name = "COLUMN", help_heading = "Columns")]
    keys: Vec<String>,
    /// Leave the source's primary key off a new table
    #[arg(long, conflicts_with = "keys", help_heading = "Columns")]
    no_key: bool,
    /// A column in which a new table on a server numbers further rows
    #[arg(long = "identity", value_name = "COLUMN", help_heading = "Columns")]
    identities: Vec<String>,
    /// Make the source's identity column a plain one in a new table
    #[arg(long, help_heading = "Columns")]
    no_identity: bool,
    /// Refuse NULL in a column
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    not_null: Vec<String>,
    /// Allow NULL in a new table's column, though the source does not
    #[arg(long, value_name = "COLUMN", help_heading = "Columns")]
    nullable: Vec<String>,
    /// Give a column of the table on the server a wider type first, such as 'varchar(80)'
    #[arg(long = "widen", value_name = "COLUMN=TYPE", value_parser = pair, help_heading = "Columns")]
    widened: Vec<Pair>,
    /// Your own CREATE TABLE for a new table
    #[arg(long, value_name = "SQL", help_heading = "Columns")]
    create_sql: Option<String>,
}

#[derive(Args)]
pub struct VerifyArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    /// The copy: a file, a URL or @NAME
    #[arg(value_name = "DEST", value_hint = ValueHint::FilePath, help_heading = None::<&str>)]
    pub destination: String,
    /// The destination table [default: the source table's name, or the file's stem]
    #[arg(long, value_name = "NAME")]
    pub into: Option<String>,
    /// An option for reading the destination, as for --from
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub to: Vec<Pair>,
    /// Write the result as JSON on standard output
    #[arg(long)]
    pub json: bool,
    /// A column by which to pair the rows that differ [default: the primary key]
    #[arg(long = "key", value_name = "COLUMN", help_heading = "Columns")]
    pub keys: Vec<String>,
}

pub fn pair(text: &str) -> Result<Pair, &'static str> {
    text.split_once('=')
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .ok_or("it needs an = between the name and the value")
}

/// One of a type's words, each with its meaning in the help.
pub fn described<T: Keyword + Send + Sync>(meaning: fn(T) -> &'static str) -> impl TypedValueParser<Value = T> {
    let values = T::WORDS.iter().map(|(word, value)| PossibleValue::new(word).help(meaning(*value)));
    PossibleValuesParser::new(values).try_map(|word| T::from_word(&word))
}

impl From<ReadArgs> for Request {
    fn from(args: ReadArgs) -> Self {
        let ReadArgs { tables, query, maps, skips, types, transforms, constants, .. } = args;
        Self { tables, query, maps, skips, types, transforms, constants, ..Self::default() }
    }
}

impl From<CopyArgs> for Request {
    fn from(args: CopyArgs) -> Self {
        Self {
            into: args.into,
            mode: args.mode,
            yes: args.yes,
            keys: args.keys,
            no_key: args.no_key,
            identities: args.identities,
            no_identity: args.no_identity,
            not_null: args.not_null,
            nullable: args.nullable,
            create_sql: args.create_sql,
            widened: args.widened,
            verify: args.verify,
            max_errors: args.max_errors,
            rejects: args.rejects,
            batch_rows: args.batch_rows,
            start: args.start.into(),
            ..args.read.into()
        }
    }
}
