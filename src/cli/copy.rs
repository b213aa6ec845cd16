use std::path::Path;

use super::args::CopyArgs;
use super::{Context, Exit, output, packages, progress};
use crate::connect::{Endpoint, Mode, Role};
use crate::data::{Problem, Result, show};
use crate::engine::Report;
use crate::package::{Package, PackageFile};
use crate::plan::{Ends, Planned, Request, Unattended};
use crate::stream::{Location, Output};

pub fn copy(args: CopyArgs, context: &Context) -> Result<Exit> {
    let (json, run, rehearses, save) = (args.json, args.run, args.rehearse, args.save.clone());
    let ends = context.reach(&args.read.source, &args.read.from, Role::Source).and_then(|source| {
        Ok(Ends { source, destination: context.reach(&args.destination, &args.to, Role::Destination)? })
    });
    let ends = match ends {
        Ok(ends) => ends,
        Err(problem) => return output::conclude(Err(vec![problem]), json, false),
    };
    let to_standard_output = ends.destination.location == Location::Standard;
    if json && to_standard_output && !rehearses {
        return Err(Problem::usage("--json and the rows cannot both go to standard output"));
    }
    context.cancel_on_signal()?;
    let request = Request::from(args);
    let job = Unattended {
        ends: &ends,
        request: &request,
        sources: &context.sources,
        cancel: &context.cancel,
        here: &context.here,
    };
    if rehearses {
        return super::rehearse::rehearse(&job, json);
    }
    let result = match &save {
        None => {
            job.run(progress::bar).map(|(planned, report)| (report, notes(planned))).map_err(|problem| vec![problem])
        }
        Some(path) => match save_package(&job, path) {
            Ok(planned) if run => {
                packages::execute(path, &[], request.start, context).map(|report| (report, notes(planned)))
            }
            Ok(planned) => return output::conclude(Ok((Report::default(), planned.notes)), json, true),
            Err(problem) => Err(vec![problem]),
        },
    };
    output::conclude(result, json, to_standard_output)
}

/// The plan's notes, and what went with each table that was replaced.
fn notes(planned: Planned) -> Vec<String> {
    let replaced = planned
        .tables
        .iter()
        .filter(|plan| plan.choice.mode == Mode::Replace)
        .filter_map(|plan| plan.existing.as_ref());
    let dropped = replaced.map(|existing| &existing.table).filter(|table| !table.dependents.is_empty());
    let dropped: Vec<String> =
        dropped.map(|table| format!("Replacing {} dropped its {}.", table.name, table.dependents.join(", "))).collect();
    [planned.notes, dropped].concat()
}

fn save_package(job: &Unattended, path: &Path) -> Result<Planned> {
    require_free(path, &job.ends.destination)?;
    let planned = job.plan(false)?;
    let (package, _) = job.package(&planned, &PackageFile::name_for(path), PackageFile::folder(path));
    save(&package, path, [&job.ends.source, &job.ends.destination]).map(|()| planned)
}

pub fn require_free(path: &Path, destination: &Endpoint) -> Result<()> {
    if path.exists() || Location::File(path.to_owned()).is_same(&destination.location) {
        return Err(Problem::destination("the file exists already, or is the destination")
            .about(path.display())
            .fix("Choose another name for the package."));
    }
    Ok(())
}

pub fn save(package: &Package, path: &Path, ends: [&Endpoint; 2]) -> Result<()> {
    Output::save(path, package.to_text().as_bytes())?;
    output::say(&format!("Saved {}, with {}.", path.display(), show::counted(package.steps.len() as u64, "step")));
    ends.iter().filter_map(|end| end.password_note()).for_each(|note| output::say(&note));
    Ok(())
}
