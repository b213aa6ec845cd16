//! Reads a package's copy of objects back into choices.

use super::{DatabaseState, Entry, Transferring, is_listed};
use crate::blueprint::{Graph, Scope, Selector};
use crate::catalog::ObjectKind;
use crate::package::ObjectsTask;
use crate::plan::Ends;

impl Transferring {
    pub(in crate::wizard) fn reopened(ends: &Ends, task: &ObjectsTask) -> Self {
        let scope = &task.scope;
        let mut opened = Self {
            content: scope.content,
            without_dependencies: scope.without_dependencies,
            verify: task.verify,
            logins: scope.logins,
            script: task.script.clone().unwrap_or_default(),
            types: (scope.spelled_types().collect::<Vec<_>>().join("; "), scope.types.clone()),
            ..Self::between(ends, Entry::Package, scope.existing)
        };
        opened.databases[0].moves = task.drop_source.is_some();
        opened.databases[0].written = Some((scope.objects.clone(), scope.exclude.clone()));
        opened
    }
}

impl DatabaseState {
    /// Shows in the list what the package's words choose.
    pub(super) fn tick_as_written(&mut self, graph: &Graph, home: &str) {
        let Some((objects, exclude)) = &self.written else { return };
        let unticked = |objects: &[Selector], exclude: &[Selector]| -> Vec<usize> {
            let scope = Scope {
                objects: objects.to_vec(),
                exclude: exclude.to_vec(),
                without_dependencies: true,
                ..Scope::default()
            };
            let chosen = graph.choose(&scope, home).unwrap_or_else(|_| vec![false; graph.objects.len()]);
            graph.all().filter(|at| is_listed(&graph.objects[*at]) && !chosen[*at]).collect()
        };
        let kind_of_parts =
            |selector: &Selector| selector.whole_kind().filter(|kind| ObjectKind::is_only_a_part(*kind));
        let is_hidden = |selector: &&Selector| {
            kind_of_parts(selector).is_none() && unticked(&[], std::slice::from_ref(selector)).is_empty()
        };
        self.unticked = unticked(objects, exclude).into_iter().collect();
        self.skipped_kinds = exclude.iter().filter_map(kind_of_parts).collect();
        self.skipped_parts = exclude.iter().filter(is_hidden).cloned().collect();
    }
}
