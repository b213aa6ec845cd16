//! Checks what a package's parts say about each other, and fills in its variables.

use std::collections::HashMap;
use std::path::Path;

use super::{Connection, CopyTask, Flaw, ObjectsTask, Package, SqlTask, Step, Task, Transaction, parse, variables};
use crate::blueprint::{self, Content};
use crate::connect::options::PASSWORD;
use crate::connect::{Endpoint, Mode, OptionSpec, Options, Reference, Registry, Role};
use crate::data::{OwnedValue, Problem, Result, names, show};
use crate::stream::Location;
use crate::transform::Feed;

/// What a package is checked or run against.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub registry: &'a Registry,
    /// The folder that relative paths start from.
    pub base: &'a Path,
    /// New values for variables.
    pub overrides: &'a [(String, String)],
    /// Whether to read the environment. A check does not, since it must need no secret.
    pub environment: bool,
}

/// A valid package with its variables filled in and its connections resolved.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub package: Package,
    pub endpoints: HashMap<String, Endpoint>,
    /// The folder that its relative paths started from.
    pub base: std::path::PathBuf,
}

impl Bound {
    /// A file appears whole, so only a database takes batches.
    pub fn batch_rows(&self, step: &Step) -> Option<u64> {
        let Task::Copy(copy) = &step.task else { return None };
        copy.batch_rows.filter(|_| self.endpoints[&copy.to.connection].is_database())
    }

    pub fn values(&self, names: &[String]) -> Result<Vec<OwnedValue>> {
        names.iter().map(|name| variables::find(&self.package.variables, name).cloned()).collect()
    }
}

impl Package {
    /// Binds a package that was built in memory, and so has no lines for its flaws.
    pub fn bind_to_run(&self, registry: &Registry, base: &Path) -> Result<Bound> {
        self.bind(Setting { registry, base, overrides: &[], environment: true })
            .map_err(|mut flaws| flaws.swap_remove(0).problem)
    }

    pub fn bind(&self, setting: Setting) -> Result<Bound, Vec<Flaw>> {
        let mut binder = Binder {
            original: self,
            setting,
            variables: self.variables.clone(),
            endpoints: HashMap::new(),
            flaws: Vec::new(),
        };
        for (name, value) in setting.overrides {
            let set = variables::set(&mut binder.variables, name, value);
            binder.note(&[], set.map_err(|problem| problem.about("--set")));
        }
        binder.connections();
        let steps = self.steps.iter().enumerate().map(|(index, step)| binder.step(&index.to_string(), step)).collect();
        binder.workflow();
        let package = Self { steps, variables: binder.variables, ..self.clone() };
        if binder.flaws.is_empty() {
            Ok(Bound { package, endpoints: binder.endpoints, base: setting.base.to_owned() })
        } else {
            Err(binder.flaws)
        }
    }
}

fn holds_password() -> Problem {
    Problem::usage("a package must not hold a password")
        .fix("Refer to it: password = \"${env:NAME}\", \"${file:PATH}\" or \"${command:LINE}\".")
}

struct Binder<'a> {
    original: &'a Package,
    setting: Setting<'a>,
    variables: Vec<(String, OwnedValue)>,
    endpoints: HashMap<String, Endpoint>,
    flaws: Vec<Flaw>,
}

impl Binder<'_> {
    fn note<T>(&mut self, path: &[&str], result: Result<T>) -> Option<T> {
        let path = path.iter().map(|key| (*key).to_owned()).collect();
        result.map_err(|problem| self.flaws.push(Flaw { path, problem })).ok()
    }

    fn flag(&mut self, path: &[&str], problem: Problem) {
        self.note::<()>(path, Err(problem));
    }

    fn expand(&mut self, path: &[&str], text: &str) -> Option<String> {
        self.note(path, variables::expand(text, &self.variables, self.setting.environment)).flatten()
    }

    fn expand_in_place(&mut self, path: &[&str], text: Option<&mut String>) {
        if let Some(text) = text
            && let Some(expanded) = self.expand(path, text)
        {
            *text = expanded;
        }
    }

    fn expand_options(&mut self, path: &[&str], options: &Options) -> Options {
        options.iter().filter_map(|(key, value)| Some((key, self.expand(&[path, &[key]].concat(), value)?))).collect()
    }

    /// The options that the provider accepts. `own_keys` are the package's, and may be what was meant.
    fn accept(&mut self, path: &[&str], options: &Options, specs: &[OptionSpec], own_keys: &[&str]) -> Options {
        let accept = |(key, value): (&str, &str)| {
            let suggestion = || names::suggest(key, specs.iter().map(|spec| spec.key).chain(own_keys.iter().copied()));
            let spec = OptionSpec::find(specs, key)
                .map_err(|_| Problem::usage(format!("{key} is not a known key")).fix(suggestion()));
            Some((key.to_owned(), self.note(&[path, &[key]].concat(), spec.and_then(|spec| spec.accept(value)))?))
        };
        options.iter().filter_map(accept).collect()
    }

    fn connections(&mut self) {
        for connection in &self.original.connections {
            if let Some(endpoint) = self.connection(connection) {
                self.endpoints.insert(connection.name.clone(), endpoint);
            }
        }
    }

    fn connection(&mut self, connection: &Connection) -> Option<Endpoint> {
        let Setting { registry, base, .. } = self.setting;
        let (path, url_path) = (["connections", &connection.name], ["connections", &connection.name, "url"]);
        // A reference is followed only when the password is needed.
        let mut written = connection.options.clone();
        let reference = written.get(PASSWORD.key).and_then(Reference::parse).and_then(|_| written.remove(PASSWORD.key));
        if written.get(PASSWORD.key).is_some_and(|password| !password.contains("${")) {
            self.flag(&["connections", &connection.name, PASSWORD.key], holds_password());
        }
        let mut options = self.expand_options(&path, &written);
        reference.into_iter().for_each(|reference| options.set(PASSWORD.key, reference));
        let url = self.expand(&url_path, &connection.url).filter(|_| !connection.url.is_empty())?;
        let (location, stated) = self.note(&url_path, registry.locate(&url, base))?;
        let is_spelled_out = |password: &str| {
            Reference::parse(password).is_none() && (connection.url == url || connection.url.contains(password))
        };
        if stated.get(PASSWORD.key).is_some_and(is_spelled_out) && !url.starts_with('@') {
            self.flag(&url_path, holds_password());
        }
        let is_written = self.original.steps.iter().any(|step| step.task.writes() == connection.name);
        let (options, role) = (stated.with(&options), if is_written { Role::Destination } else { Role::Source });
        let provider = self.note(&url_path, registry.choose(&location, &options, Some(role)))?;
        let options = self.accept(&path, &options, &provider.info().options(None), &["url"]);
        Some(registry.endpoint(provider, location, options, base))
    }

    /// Nothing if the connection is unknown, which is noted here, or has a flaw of its own.
    fn endpoint(&mut self, path: &[&str], name: &str) -> Option<Endpoint> {
        let known = self.original.connections.iter().map(|connection| connection.name.as_str());
        if !name.is_empty() && !known.clone().any(|known| known == name) {
            self.flag(path, Problem::usage(format!("there is no connection {name}")).fix(names::suggest(name, known)));
        }
        self.endpoints.get(name).cloned()
    }

    fn parameters(&mut self, path: &[&str], names: &[String]) {
        for name in names {
            self.note(path, variables::find(&self.variables, name).map(drop));
        }
    }

    fn step(&mut self, index: &str, step: &Step) -> Step {
        let mut step = step.clone();
        match &mut step.task {
            Task::Copy(copy) => self.copy(index, copy),
            Task::Sql(sql) => self.sql(index, sql),
            Task::Objects(objects) => self.objects(index, objects, step.transaction),
        }
        let dialect = self.endpoints.get(step.task.writes()).and_then(|to| to.provider.dialect());
        if let Task::Sql(SqlTask { sql, table: None, .. }) = &step.task
            && let Some(lasting) =
                dialect.filter(|_| step.transaction != Transaction::Own).and_then(|found| found.lasting_statement(sql))
        {
            let problem =
                Problem::usage(format!("this server commits at {lasting}, so the step cannot join a transaction"));
            self.flag(
                &["steps", index, "sql"],
                problem.fix("Take transaction off it. To swap a table's rows, use the mode truncate."),
            );
        }
        if matches!(&step.task, Task::Copy(copy) if copy.batch_rows.is_some())
            && dialect.is_some()
            && step.transaction != Transaction::Own
        {
            let problem = Problem::usage("a step that commits batches cannot join a transaction");
            self.flag(
                &["steps", index, "batch_rows"],
                problem.fix("Take transaction off it, and off the step that creates its table."),
            );
        }
        if !step.rollback_on_failure && self.endpoints.get(step.task.writes()).is_some_and(|to| !to.is_database()) {
            self.flag(
                &["steps", index, "rollback_on_failure"],
                Problem::usage("only a database can go on after a failed step"),
            );
        }
        step
    }

    fn copy(&mut self, index: &str, copy: &mut CopyTask) {
        let (from, to) = (["steps", index, "from"], ["steps", index, "to"]);
        let options = self.expand_options(&from, &copy.from.options);
        if let Some(source) = self.endpoint(&["steps", index, "from", "connection"], &copy.from.connection) {
            copy.from.options = self.accept(&from, &options, source.info().read_options, &parse::FROM_KEYS);
        }
        if copy.from.table.is_some() && copy.from.query.is_some() {
            self.flag(&from, Problem::usage("a copy reads either a table or a query, not both"));
        }
        self.parameters(&["steps", index, "from", "parameters"], &copy.from.parameters);
        self.expand_in_place(&from, copy.from.table.as_mut());
        self.expand_in_place(&to, copy.to.table.as_mut());
        let shares_rejects = |step: &&Step| matches!(&step.task, Task::Copy(other) if other.rejects == copy.rejects);
        if copy.rejects.is_some() && self.original.steps.iter().filter(shares_rejects).nth(1).is_some() {
            self.flag(
                &["steps", index, "rejects"],
                Problem::usage("another step has this file for its rejects").fix("Give each a file of its own."),
            );
        }
        self.expand_in_place(&["steps", index, "rejects"], copy.rejects.as_mut());
        copy.rejects =
            copy.rejects.as_ref().map(|path| Location::typed_path(path, self.setting.base).to_string_lossy().into());
        if let Some(destination) = self.endpoint(&["steps", index, "to", "connection"], &copy.to.connection) {
            self.note(&["steps", index, "to", "mode"], destination.info().check_mode(copy.to.mode));
            if copy.verify && destination.location.is_stream() {
                self.flag(
                    &["steps", index, "verify"],
                    Problem::usage("rows that go into a pipe cannot be read back")
                        .fix("Write to a file, or do not verify."),
                );
            }
        }
        let mut seen = std::collections::HashSet::new();
        for (position, column) in copy.columns.iter_mut().enumerate() {
            let path = ["steps", index, "columns", &position.to_string()];
            if !seen.insert(column.to.to_lowercase()) {
                self.flag(&path, Problem::usage(format!("two columns go to {}", column.to)));
            }
            if let Feed::Constant(constant) = &mut column.feed {
                self.expand_in_place(&path, Some(constant));
            }
        }
        if copy.to.mode == Mode::Create
            && copy.from.connection == copy.to.connection
            && copy.to.table.is_none()
            && !copy.to.connection.is_empty()
        {
            self.flag(
                &to,
                Problem::usage("the copy would write the table that it reads").fix("Name another table in to."),
            );
        }
    }

    fn sql(&mut self, index: &str, sql: &mut SqlTask) {
        let path = ["steps", index, "connection"];
        if let Some(endpoint) = self.endpoint(&path, &sql.connection).filter(|found| !found.is_database()) {
            self.flag(
                &path,
                Problem::usage(format!("{} does not run SQL", endpoint.info().title)).fix("Use a database."),
            );
        }
        self.parameters(&["steps", index, "parameters"], &sql.parameters);
        self.expand_in_place(&["steps", index], sql.table.as_mut().map(|(table, _)| table));
        if let Some((name, _)) = self.variables.iter().find(|(name, _)| sql.sql.contains(&format!("${{{name}}}"))) {
            let problem = Problem::usage("variables are not spliced into SQL")
                .fix(format!("Write ? and add parameters = [\"{name}\"]."));
            self.flag(&["steps", index, "sql"], problem);
        }
    }

    fn objects(&mut self, index: &str, task: &mut ObjectsTask, transaction: Transaction) {
        let [from, to] =
            [("from", &task.from, Role::Source), ("to", &task.to, Role::Destination)].map(|(key, name, role)| {
                let endpoint = self.endpoint(&["steps", index, key, "connection"], name)?;
                self.note(&["steps", index, key], blueprint::databases(&endpoint, role)).map(|_| endpoint)
            });
        for (key, text) in
            [("drop_source", &mut task.drop_source), ("script", &mut task.script), ("report", &mut task.report)]
        {
            self.expand_in_place(&["steps", index, key], text.as_mut());
        }
        task.report = task.report.take().or(to.map(|to| format!("{}-not-copied.sql", to.location.stem())));
        for path in [&mut task.script, &mut task.report].into_iter().flatten().filter(|path| *path != "-") {
            *path = Location::typed_path(path, self.setting.base).to_string_lossy().into();
        }
        if transaction != Transaction::Own {
            self.flag(
                &["steps", index, "transaction"],
                Problem::usage("a copy of objects cannot join a transaction").fix("It is all or nothing by itself."),
            );
        }
        let Some((confirmed, source)) = task.drop_source.as_ref().zip(from) else { return };
        let problem = match source.database_name() {
            _ if task.script.is_some() || task.scope.content != Content::Both => {
                Problem::usage("a move copies the objects and their rows, and writes no script")
            }
            name if name.is_empty() => Problem::usage("a move needs the source database to be named in its URL"),
            name if name != *confirmed => {
                Problem::usage(format!("the move is confirmed for {confirmed}, but the source is {name}"))
            }
            _ => return,
        };
        self.flag(&["steps", index, "drop_source"], problem);
    }

    /// Names are distinct, `after` names real steps, and no step waits for itself.
    fn workflow(&mut self) {
        let steps = &self.original.steps;
        let mut positions = HashMap::new();
        for (index, step) in steps.iter().enumerate() {
            if positions.insert(step.name.as_str(), index).is_some() && !step.name.is_empty() {
                self.flag(
                    &["steps", &index.to_string(), "name"],
                    Problem::usage(format!("two steps are called {}", step.name)),
                );
            }
        }
        let (mut waits, mut followers) = (vec![0; steps.len()], vec![Vec::new(); steps.len()]);
        for (index, step) in steps.iter().enumerate() {
            for (name, _) in &step.after {
                let Some(before) = positions.get(name.as_str()) else {
                    let suggestion = names::suggest(name, steps.iter().map(|step| step.name.as_str()));
                    self.flag(
                        &["steps", &index.to_string(), "after", name],
                        Problem::usage(format!("there is no step {name}")).fix(suggestion),
                    );
                    continue;
                };
                waits[index] += 1;
                followers[*before].push(index);
            }
        }
        let mut free: Vec<usize> = (0..steps.len()).filter(|index| waits[*index] == 0).collect();
        while let Some(index) = free.pop() {
            for follower in &followers[index] {
                waits[*follower] -= 1;
                free.extend((waits[*follower] == 0).then_some(*follower));
            }
        }
        let stuck: Vec<usize> = (0..steps.len()).filter(|index| waits[*index] > 0).collect();
        if let Some(first) = stuck.first() {
            let names = show::list(stuck.iter().map(|index| &steps[*index].name), "and");
            self.flag(
                &["steps", &first.to_string(), "after"],
                Problem::usage(format!("{names} can never start: after goes in a circle")),
            );
        }
    }
}
