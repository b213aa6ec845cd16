use serde_json::json;

use super::args::VerifyArgs;
use super::{Context, Exit, output};
use crate::connect::Role;
use crate::data::{Problem, Result, show};
use crate::plan::{Ends, Request, Verification, Verified};
use crate::stream::Location;

pub fn verify(args: VerifyArgs, context: &Context) -> Result<Exit> {
    let source = context.reach(&args.read.source, &args.read.from, Role::Source)?;
    let ends = Ends { source, destination: context.reach(&args.destination, &args.to, Role::Source)? };
    if [&ends.source, &ends.destination].iter().all(|end| end.location == Location::Standard) {
        return Err(Problem::usage("only one side can come from standard input"));
    }
    context.cancel_on_signal()?;
    let request = Request { into: args.into, keys: args.keys, ..args.read.into() };
    let mut all = Vec::new();
    let verification =
        Verification { ends: &ends, request: &request, sources: &context.sources, cancel: &context.cancel };
    let notes = verification.run(&mut |table| {
        // The exit code must tell of a difference even if nobody reads the lines to their end.
        let _ = output::data(lines(&table).iter().filter(|_| !args.json).map(|line| show::printable(line)));
        table.notes.iter().for_each(|note| output::say(&format!("note: {note}")));
        all.push(table);
        Ok(())
    })?;
    notes.iter().for_each(|note| output::say(&format!("note: {note}")));
    let (different, tables) =
        (all.iter().filter(|table| !table.is_same()).count(), show::counted(all.len() as u64, "table"));
    output::say(&match different {
        0 => format!("Verified {tables}: no difference."),
        _ => format!("Found differences in {different} of {tables}."),
    });
    if args.json {
        let status = if different == 0 { "same" } else { "different" };
        output::data([format!(
            "{:#}",
            json!({ "status": status, "tables": Vec::from_iter(all.iter().map(to_json)), "notes": notes })
        )])?;
    }
    Ok(if different == 0 { Exit::Done } else { Exit::Failed })
}

fn lines(table: &Verified) -> Vec<String> {
    let (summary, examples) =
        table.findings.as_ref().map_or_else(|why| (why.clone(), &[][..]), |found| (found.summary(), &found.examples));
    let mark = if table.is_same() { "✓" } else { "✗" };
    [format!("{mark} {}: {summary}", table.table)]
        .into_iter()
        .chain(examples.iter().map(|line| format!("  {line}")))
        .collect()
}

fn to_json(table: &Verified) -> serde_json::Value {
    let found = table.findings.as_ref().ok();
    json!({
        "name": table.table,
        "same": table.is_same(),
        "source_rows": found.map(|found| found.rows[0]),
        "destination_rows": found.map(|found| found.rows[1]),
        "only_in_source": found.map(|found| found.unmatched[0]),
        "only_in_destination": found.map(|found| found.unmatched[1]),
        "examples": found.map(|found| &found.examples),
        "error": table.findings.as_ref().err(),
        "notes": table.notes,
    })
}
