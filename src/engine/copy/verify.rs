//! Reads a copy's destination back before it is published.

use super::Copy;
use crate::connect::options::KEEP_EMPTY_ROWS;
use crate::connect::{Deliver, Endpoint, Options, Role, Selection, Session};
use crate::data::{Problem, Result};
use crate::engine::read_back::{ReadBack, read_mapped};
use crate::engine::unit::lock;
use crate::stream::Location;
use crate::transform::Mapper;

impl Copy<'_> {
    /// A database is read at once, inside its transaction. A file is read when it is complete, under its temporary name.
    pub(super) fn verify(&self, sent: ReadBack, selection: Selection, mapper: Mapper, label: String) -> Result<()> {
        let (from, to, cancel) = (self.from.clone(), self.to.clone(), self.context.unit.cancel.clone());
        let is_one_place = from.location.is_same(&to.location);
        let kept = Options::from_iter([(KEEP_EMPTY_ROWS.key, "true")]);
        let options = to.options.with(&kept).among(to.info().read_options);
        let check = move |session: &mut dyn Session, sources: &crate::engine::Sources| {
            // The source's own connection could wait for ever on what this transaction holds.
            let mut again = |deliver: Deliver| match is_one_place {
                true => Ok(()),
                false => {
                    sources.with(&from, &cancel, |source| read_mapped(source, &selection, &mapper, &cancel, deliver))
                }
            };
            let checked = match (session.staged_file(&sent.table), session.as_source()) {
                (_, Some(stored)) => sent.check(stored, options, &mut again, &cancel),
                (Some(path), None) => {
                    let named = Location::File(format!("t.{}", to.written_extension()).into());
                    let mut sent = sent;
                    sent.table = to.provider.table_name(&sent.table);
                    let mut staged = Endpoint { location: Location::File(path), ..to.clone() };
                    for spec in to.info().read_options {
                        let implied = to.provider.implied(&named, spec.key).filter(|_| options.get(spec.key).is_none());
                        implied.into_iter().for_each(|value| staged.options.set(spec.key, value));
                    }
                    let options = options.with(&staged.options.among(to.info().read_options));
                    to.provider
                        .open(&staged, &cancel)
                        .and_then(|mut stored| sent.check(stored.as_mut(), options, &mut again, &cancel))
                }
                (None, None) => Err(Problem::usage(format!("{} cannot be read back", to.label(Role::Destination)))),
            };
            checked.map(drop).map_err(|problem| problem.about(label))
        };
        if self.to.is_database() {
            return check(lock(&*self.context.unit.session(self.to)?).as_mut(), self.context.sources);
        }
        self.context.unit.check_when_staged(&self.to.location, Box::new(check));
        Ok(())
    }
}
