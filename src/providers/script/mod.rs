//! A script of CREATE TABLE and INSERT for some engine's own client.

use crate::catalog::Table;
use crate::connect::options::flag;
use crate::connect::{
    Capabilities, Endpoint, OptionKind, OptionSpec, Options, Provider, ProviderInfo, Session, Source,
};
use crate::data::{Cancel, Problem, Result};
use crate::files::{Composer, Document, Rows, WholeFile};
use crate::sql::{Definitions, Inserts, Traits, ddl};

pub struct Script;

const DIALECT: OptionSpec = OptionSpec {
    key: "dialect",
    label: "Dialect",
    kind: OptionKind::Choice(&[
        ("mssql", "SQL Server"),
        ("postgres", "PostgreSQL"),
        ("mysql", "MySQL"),
        ("sqlite", "SQLite"),
    ]),
    default: "mssql",
    help: "The engine that is to run it.",
};

const CREATE_TABLE: OptionSpec =
    flag("create_table", "Create table", "true", "Make each table before its rows are inserted.");

static INFO: ProviderInfo = ProviderInfo {
    id: "script",
    title: "SQL script",
    table_noun: "table",
    written_extensions: &["sql"],
    capabilities: Capabilities { many_tables: true, ..Capabilities::WHOLE_FILE },
    write_options: &[DIALECT, CREATE_TABLE],
    ..ProviderInfo::FILE
};

fn engine(options: &Options) -> (&'static str, &'static dyn Definitions) {
    let found = super::all().into_iter().find(|provider| provider.info().id == options.text(&DIALECT));
    let found = found.and_then(|provider| Some((provider.info().title, provider.databases()?.definitions())));
    found.expect("each dialect is a provider of databases")
}

impl Provider for Script {
    fn info(&self) -> &'static ProviderInfo {
        &INFO
    }

    fn traits(&self, options: &Options) -> &'static Traits {
        engine(options).1.traits()
    }

    fn open(&self, _: &Endpoint, _: &Cancel) -> Result<Box<dyn Source>> {
        Err(Problem::usage("a SQL script is written, and not read").fix("Run it in its database, and copy from there."))
    }

    fn begin(&self, endpoint: &Endpoint, _: &Cancel) -> Result<Box<dyn Session>> {
        let ((title, to), creates) = (engine(&endpoint.options), endpoint.options.flag(&CREATE_TABLE));
        Ok(WholeFile::begin(endpoint, ScriptComposer { title, to, creates, inserts: None }))
    }
}

struct ScriptComposer {
    title: &'static str,
    to: &'static dyn Definitions,
    creates: bool,
    inserts: Option<Inserts>,
}

impl ScriptComposer {
    fn put<S: AsRef<str>>(&self, statements: impl IntoIterator<Item = S>, out: &mut Document) -> Result<()> {
        statements.into_iter().try_for_each(|sql| out.put((self.to.in_script(sql.as_ref()) + "\n").as_bytes()))
    }
}

impl Composer for ScriptComposer {
    fn start_table(&mut self, table: &mut Table, out: &mut Document) -> Result<()> {
        if self.inserts.is_none() {
            out.put(format!("-- For {}. It is in UTF-8.\n\n", self.title).as_bytes())?;
            self.put(self.to.habits().preamble, out)?;
        }
        table
            .columns
            .iter_mut()
            .for_each(|column| column.limits = self.to.limits(&self.to.native_type(column.data_type)));
        let fitted = Table { name: self.to.fit_table_name(&table.name), ..table.clone() };
        self.inserts = Some(Inserts::new(self.to, &fitted.name, &Vec::from_iter(&table.columns)));
        self.put(self.creates.then(|| ddl::create_table(self.to, &fitted)), out)?;
        self.put(self.to.around_rows(&fitted.name).0, out)
    }

    fn add_rows(&mut self, rows: &Rows, out: &mut Document) -> Result<()> {
        let statements = self
            .inserts
            .iter()
            .flat_map(|inserts| inserts.statements(rows.count(), |row, column| rows.get(row, column)));
        self.put(statements, out)
    }

    fn end_table(&mut self, table: &Table, out: &mut Document) -> Result<()> {
        let name = self.to.fit_table_name(&table.name);
        self.put(self.to.around_rows(&name).2, out)?;
        let identities = table.columns.iter().filter(|column| column.identity && self.creates);
        self.put(identities.map(|column| self.to.continue_identity(&name, &column.name, 1, 1)), out)
    }

    fn finish(&mut self, out: &mut Document) -> Result<()> {
        self.put(self.to.habits().script_end, out)
    }
}
