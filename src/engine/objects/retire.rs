//! The end of a move. The source is locked, found to be what was copied, and only then dropped.

use std::collections::BTreeSet;

use super::Assessment;
use super::load::Proof;
use crate::blueprint::{self, Graph};
use crate::catalog::{Inventory, ObjectKind};
use crate::connect::{Deliver, Endpoint, Role};
use crate::data::{Problem, Result, show};
use crate::engine::read_back::read_mapped;
use crate::engine::step::StepContext;

pub fn retire(source: &Endpoint, assessment: &Assessment, proofs: Vec<Proof>, context: &StepContext) -> Result<()> {
    let cancel = &context.unit.cancel;
    let changed = |what: String| {
        Problem::source(format!("{what} changed while the database was copied"))
            .fix("Stop whatever writes to it, and move it again, overwriting the copy.")
    };
    let work = || {
        context.sources.forget_server(source);
        let mut seized = blueprint::databases(source, Role::Source)?.seize(source, &assessment.source, cancel)?;
        for Proof { selection, mapper, receipt } in proofs {
            if !receipt.still_holds(&mut |deliver: Deliver| {
                read_mapped(seized.source(), &selection, &mapper, cancel, deliver)
            })? {
                return Err(changed(format!("the rows of {}", selection.rows.name())));
            }
        }
        let (before, now) = (definitions(&assessment.source), definitions(&seized.inventory()?));
        let different: BTreeSet<&String> = before.symmetric_difference(&now).map(|(label, _)| label).collect();
        if !different.is_empty() {
            return Err(changed(show::list(different, "and")));
        }
        cancel.check()?;
        seized.drop_database()
    };
    work().map_err(|problem: Problem| problem.about(source.label(Role::Source)))
}

/// Logins are the server's, and stay.
fn definitions(inventory: &Inventory) -> BTreeSet<(String, String)> {
    let graph = Graph::new(inventory.objects.clone());
    let is_own = |at: &usize| graph.owners(*at).chain([*at]).all(|at| graph.objects[at].kind != ObjectKind::Login);
    graph
        .all()
        .filter(is_own)
        .map(|at| (graph.label(at), format!("{} {:?}", graph.objects[at].text(), graph.objects[at].fill)))
        .collect()
}
