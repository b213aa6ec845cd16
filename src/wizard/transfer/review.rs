//! What Review says of a database's copy.

use std::path::Path;

use super::Transferring;
use crate::blueprint::Content;
use crate::connect::Role;
use crate::data::show;
use crate::engine::Assessment;
use crate::plan::Transfer;
use crate::wizard::review::{line, sections};
use crate::wizard::{Line, Tone};

fn losses(transfer: &Transfer, found: &Assessment) -> Vec<String> {
    let dropped = transfer
        .task
        .drop_source
        .as_ref()
        .map(|_| format!("{} is dropped, once its copy has been found equal.", transfer.from.label(Role::Source)));
    found.blueprint.losses.iter().cloned().chain(dropped).collect()
}

fn plan(transfer: &Transfer, found: &Assessment) -> Vec<String> {
    let (task, blueprint) = (&transfer.task, &found.blueprint);
    let (from, to) = (transfer.from.label(Role::Source), transfer.to.label(Role::Destination));
    let target = match (&task.script, &found.ground.inventory.product) {
        (Some(path), _) => format!("the script {path}, for {}", transfer.to.info().title),
        (None, product) => format!(
            "{to} ({}{})",
            if product.is_empty() { transfer.to.info().title } else { product },
            if found.ground.exists { "" } else { ", new" }
        ),
    };
    let rows: Option<u64> = blueprint.loads.iter().map(|load| load.estimate).sum();
    let rows = match (task.scope.content, rows.filter(|rows| *rows > 0)) {
        (Content::Schema, _) => ", with no rows".to_owned(),
        (_, Some(rows)) => format!(", with about {}", show::counted(rows, "row")),
        _ => ", with their rows".to_owned(),
    };
    let mut lines = vec![
        format!("{from} ({}) → {target}", found.source.product),
        format!("  {}{rows}.", blueprint.contents(usize::MAX)),
    ];
    if task.script.is_none() && task.scope.content != Content::Schema {
        let moment = if found.caveat.is_none() { "The source is read as of one moment. " } else { "" };
        lines.push(format!("  {moment}{} compared.", if task.verifies() { "Every row is" } else { "Row counts are" }));
    }
    let has_rights = task.script.is_none() && !blueprint.rights.is_empty();
    lines.extend(has_rights.then(|| format!("  Checked: it has {}.", show::list(&blueprint.rights, "and"))));
    lines.extend(
        (!blueprint.unchosen.is_empty()).then(|| format!("  Not chosen: {}.", show::list(&blueprint.unchosen, "and"))),
    );
    lines
}

/// With the current folder, it also gives the commands that do the same.
pub fn review_of(all: &[(&Transfer, &Assessment)], here: Option<&Path>) -> Vec<Line> {
    let each = |tone: Tone, texts: &dyn Fn(&Transfer, &Assessment) -> Vec<String>| -> Vec<Line> {
        all.iter().flat_map(|(transfer, found)| texts(transfer, found)).map(|text| line(tone, text)).collect()
    };
    let prefixed = |transfer: &Transfer, text: String| {
        if all.len() > 1 { format!("- {}: {text}", transfer.from.database_name()) } else { format!("- {text}") }
    };
    let left = |transfer: &Transfer, found: &Assessment| {
        found.blueprint.left.iter().map(|left| prefixed(transfer, format!("{}: {}", left.label, left.why))).collect()
    };
    let mut passwords: Vec<String> = all
        .iter()
        .flat_map(|(transfer, _)| [&transfer.from, &transfer.to])
        .filter_map(|end| end.password_note())
        .collect();
    passwords.sort();
    passwords.dedup();
    let notes = each(Tone::Warning, &|transfer, found| {
        found.caveat.iter().chain(&found.blueprint.notes).map(|note| prefixed(transfer, note.clone())).collect()
    });
    let blocker = |problem: &crate::data::Problem| {
        if here.is_some() && problem.remedy.is_some() {
            format!("{}. Enter asks what to do.", problem.headline())
        } else {
            problem.to_string()
        }
    };
    sections([
        (
            "It cannot run as it is",
            each(Tone::Danger, &|_, found| found.blueprint.blockers.iter().map(blocker).collect()),
        ),
        ("Will be destroyed", each(Tone::Danger, &losses)),
        ("Will be copied", each(Tone::Plain, &plan)),
        ("Not copied, or not whole; a report will have the definitions", each(Tone::Warning, &left)),
        (
            "Renamed",
            each(Tone::Warning, &|transfer, found| {
                found.blueprint.renamed.iter().map(|change| prefixed(transfer, change.clone())).collect()
            }),
        ),
        (
            "Worth knowing",
            notes
                .into_iter()
                .chain(
                    passwords
                        .into_iter()
                        .filter(|_| here.is_some())
                        .map(|note| line(Tone::Warning, format!("- {note}"))),
                )
                .collect(),
        ),
        (
            "The same from a shell",
            here.into_iter()
                .flat_map(|here| all.iter().map(|(transfer, _)| (Tone::Command, transfer.command(here))))
                .collect(),
        ),
    ])
}

impl Transferring {
    pub(in crate::wizard) fn losses(&self) -> Vec<String> {
        self.assessed()
            .flat_map(|(_, transfer, found)| found.iter().flat_map(|found| losses(transfer, found)))
            .collect()
    }

    /// Empty until every database has been looked at.
    pub(in crate::wizard) fn review(&self, here: &Path) -> Vec<Line> {
        let all: Result<Vec<_>, _> =
            self.assessed().map(|(_, transfer, found)| found.as_deref().map(|found| (transfer, found))).collect();
        match all {
            Err(problem) => sections([("It cannot run as it is", vec![line(Tone::Danger, problem.to_string())])]),
            Ok(all) if all.len() == self.chosen().count() => review_of(&all, Some(here)),
            Ok(_) => Vec::new(),
        }
    }
}
