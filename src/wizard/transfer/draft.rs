//! What a draft keeps of the choices about databases. A move has to be confirmed again.

use serde::{Deserialize, Serialize};

use super::Transferring;
use crate::blueprint::Selector;
use crate::data::Keyword;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TransferDraft {
    databases: Vec<DatabaseDraft>,
    logins: String,
    /// The fields of the form of options.
    options: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct DatabaseDraft {
    name: String,
    into: Option<String>,
    moves: bool,
    existing: String,
    objects: Vec<String>,
    exclude: Vec<String>,
}

impl Transferring {
    pub(in crate::wizard) fn draft(&self) -> TransferDraft {
        let database = |at: usize| {
            let (state, scope) = (&self.databases[at], self.scope(&self.databases[at]));
            let [objects, exclude] =
                [scope.objects, scope.exclude].map(|all| all.iter().map(ToString::to_string).collect());
            DatabaseDraft {
                name: state.name.clone(),
                into: state.into.clone(),
                moves: state.moves,
                existing: state.existing.word().to_owned(),
                objects,
                exclude,
            }
        };
        let options = self.option_fields().into_iter().map(|field| (field.key, field.value)).collect();
        TransferDraft {
            databases: self.chosen().map(database).collect(),
            logins: self.logins.word().to_owned(),
            options,
        }
    }

    pub(in crate::wizard) fn restored(draft: TransferDraft) -> Self {
        Self { restored: Some(draft), ..Self::default() }
    }

    /// Once the source's databases are known.
    pub(super) fn take_up_draft(&mut self) {
        let Some(draft) = self.restored.take() else { return };
        // A value that was refused then was never kept.
        draft.options.iter().for_each(|(key, value)| drop(self.set(key, value)));
        self.logins = Keyword::from_word(&draft.logins).unwrap_or_default();
        for state in &mut self.databases {
            let found = draft.databases.iter().find(|found| found.name == state.name);
            state.selected = found.is_some();
            let Some(found) = found else { continue };
            let [objects, exclude] =
                [&found.objects, &found.exclude].map(|all| all.iter().map(|text| Selector::parse(text)).collect());
            (state.into, state.moves, state.written) = (found.into.clone(), found.moves, Some((objects, exclude)));
            state.existing = Keyword::from_word(&found.existing).unwrap_or_default();
        }
        self.current = self.chosen().next().unwrap_or(0);
    }
}
