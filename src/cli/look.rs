//! `tables` and `preview`.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use super::args::{Pair, PreviewArgs};
use super::{Context, Exit, output};
use crate::catalog::TableEntry;
use crate::connect::Role;
use crate::data::{Cancel, Kind, Problem, Result, show};
use crate::plan::{Glance, Request};

pub fn tables(locator: &str, options: &[Pair], context: &Context) -> Result<Exit> {
    let source = context.reach(locator, options, Role::Source)?;
    let tables = context.sources.with(&source, &context.cancel, |open| open.tables())?;
    let width =
        tables.iter().map(|table| show::printable(&table.name).width()).max().filter(|_| stdout().is_terminal());
    let line = |table: TableEntry| match width {
        Some(width) => {
            let rows = table.estimate.map(|rows| format!("  about {}", show::counted(rows, "row"))).unwrap_or_default();
            format!("{}  {}{rows}", show::pad(&table.name, width, false), table.kind)
        }
        None => table.name,
    };
    output::data(tables.into_iter().map(line)).map(|()| Exit::Done)
}

pub fn preview(args: PreviewArgs, plain: bool, context: &Context) -> Result<Exit> {
    let source = context.reach(&args.read.source, &args.read.from, Role::Source)?;
    let request = Request::from(args.read);
    let (selected, _) = context.sources.with(&source, &context.cancel, |open| request.rows(&open.tables()?))?;
    let titles: Vec<String> = selected.iter().map(|rows| source.table_label(Role::Source, rows.name())).collect();
    let sources = Arc::clone(&context.sources);
    let load = move |at: usize, count: usize, cancel: &Cancel| {
        Glance::read(&source, &selected[at], &request, count, &sources, cancel)
    };
    if !plain && stdout().is_terminal() && stdin().is_terminal() && stderr().is_terminal() {
        return crate::tui::view(&titles, load).map(|()| Exit::Done).map_err(|error| Problem::io(Kind::Usage, &error));
    }
    for (at, title) in titles.iter().enumerate() {
        let (glance, fault) = load(at, args.rows.max(1), &context.cancel)?;
        let heading =
            (titles.len() > 1).then(|| format!("{}{}", if at > 0 { "\n" } else { "" }, show::printable(title)));
        output::data(
            heading.into_iter().chain(glance.to_lines(args.rows).into_iter().filter(|_| !glance.columns.is_empty())),
        )?;
        glance.notes.iter().for_each(|note| output::say(&format!("note: {note}")));
        fault.map_or(Ok(()), |fault| Err(fault.about(title)))?;
    }
    Ok(Exit::Done)
}
