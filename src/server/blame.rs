//! Puts a server's refusal of one row in the row's own terms: its place, its columns and its values.

use super::load::EXACT_KEYS;
use super::{Driver, Field, Load, Part, PartKind, Violation};
use crate::data::{Batch, Problem, show};

/// Servers put names in quotes of some kind, in any language that they speak.
fn mentions(message: &str, name: &str) -> bool {
    let (message, name) = (message.to_lowercase(), name.to_lowercase());
    let is_edge = |c: Option<char>| c.is_some_and(|c| "'\"`.«»".contains(c));
    message
        .match_indices(&name)
        .any(|(at, _)| is_edge(message[..at].chars().next_back()) && is_edge(message[at + name.len()..].chars().next()))
}

/// `row` holds one row.
pub fn blame(problem: Problem, row: &Batch, load: &Load, driver: &dyn Driver, is_upsert: bool) -> Problem {
    let violation = problem.code.as_deref().and_then(|code| driver.violation(code));
    let may_be = |part: &&Part| match part.kind {
        PartKind::Primary | PartKind::Unique | PartKind::SpecialIndex => violation == Some(Violation::Duplicate),
        PartKind::Foreign | PartKind::Check => violation == Some(Violation::Constraint),
        _ => false,
    };
    let candidates: Vec<&Part> = load.table.parts.iter().filter(may_be).collect();
    let only = candidates.first().filter(|_| candidates.len() == 1 && violation == Some(Violation::Duplicate));
    let part = candidates.iter().find(|part| mentions(&problem.message, &part.name)).or(only);
    // In a temporary table the columns are numbered.
    let numbered =
        problem.column.as_ref().and_then(|column| load.fields.get(column.strip_prefix('c')?.parse::<usize>().ok()?));
    let stated = problem.column.as_ref().filter(|column| load.fields.iter().any(|field| field.column.name == **column));
    let stated = stated.or(numbered.map(|field| &field.column.name));
    let is_named = |name: &String| match part.filter(|part| !part.columns.is_empty()) {
        Some(part) => part.columns.iter().any(|column| column.eq_ignore_ascii_case(name)),
        None => stated.map_or_else(|| mentions(&problem.message, name), |column| column == name),
    };
    let cells =
        || load.fields.iter().map(|field| &field.column.name).zip(load.sources.iter().map(|at| row.get(0, *at)));
    let shown = |value: crate::data::Value| value.cited();
    let (names, values): (Vec<&str>, Vec<String>) =
        cells().filter(|(name, _)| is_named(name)).map(|(name, value)| (name.as_str(), shown(value))).unzip();
    let (values, message) = (values.join(", "), problem.message.trim_end_matches('.').to_owned());
    let explained = match part.map(|part| (part.kind, part)) {
        _ if names.is_empty() => {
            let whole: Vec<String> = cells().map(|(_, value)| shown(value)).collect();
            return problem
                .reworded(format!("{message}. The row has {}", show::list(whole, "and")))
                .at(row.position_of(0));
        }
        Some((PartKind::Foreign, part)) => problem
            .reworded(format!("{values} is not a key of {}", part.second_name))
            .fix(format!("Copy the missing rows of {} too, or correct the value.", part.second_name)),
        Some((PartKind::Check, part)) => {
            problem.reworded(format!("{values} fails the check {}", part.name)).fix("Correct the value.")
        }
        Some(_) => {
            let fix = if is_upsert {
                "Remove the duplicate."
            } else {
                "Remove the duplicate, or use the mode upsert to update such rows."
            };
            let is_collated = |field: &Field| field.collation.is_some() && names.contains(&field.column.name.as_str());
            let hint = if load.fields.iter().any(is_collated) { EXACT_KEYS } else { "" };
            problem
                .reworded(format!("{values} is already in {}", load.table.table.name))
                .fix(format!("{fix} {hint}").trim_end())
        }
        None => problem
            .reworded(format!("{values} was refused: {message}"))
            .fix("Correct the value, or give the column another type."),
    };
    explained.at(row.position_of(0)).in_column(&names.join(", "))
}
