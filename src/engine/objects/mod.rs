//! The `copy-objects` task: a database, or some of its objects, from one engine or server to another.

mod assess;
mod build;
mod load;
mod retire;
mod script;

pub use assess::Assessment;

use super::StepReport;
use super::step::StepContext;
use crate::blueprint::Content;
use crate::connect::Role;
use crate::data::{Result, show};
use crate::package::ObjectsTask;

pub fn run(task: &ObjectsTask, context: &StepContext, report: &mut StepReport) -> Result<()> {
    let [from, to] = [&task.from, &task.to].map(|name| &context.bound.endpoints[name]);
    let cancel = &context.unit.cancel;
    let (assessment, mut readers) =
        Assessment::with_readers(task, [from, to], context.sources, build::jobs(task), cancel)?;
    assessment.require_clear()?;
    let (blueprint, contents) = (&assessment.blueprint, assessment.blueprint.contents(3));
    report.notes.extend(assessment.notes());
    if let Some(path) = &task.script {
        script::write(path.as_ref(), &assessment, [from, to], readers[0].as_mut(), cancel)?;
        report.summary = Some(format!("Wrote {contents} to {path}, and ran nothing"));
        report.aftermath = Some(format!("{} is unchanged.", to.label(Role::Destination)));
    } else {
        report.copied_to = Some(to.label(Role::Destination));
        context.sources.forget(&to.location);
        let proofs = build::Build::new(task, context, &assessment, [from, to]).run(readers, report)?;
        report.verified = task.verifies();
        let rows = show::counted(report.written, "row");
        let what = match task.scope.content {
            Content::Both => format!("{contents}, with {rows},"),
            Content::Schema => contents,
            Content::Data => format!("{rows} of {contents}"),
        };
        let verb = match task.drop_source {
            Some(_) => "Moved",
            None if report.verified => "Copied and verified",
            None => "Copied",
        };
        report.summary = Some(format!("{verb} {what} to {}", to.label(Role::Destination)));
        if task.drop_source.is_some() {
            report.aftermath = Some(format!(
                "{} holds the copy, and {} was not dropped.",
                to.label(Role::Destination),
                from.label(Role::Source)
            ));
            retire::retire(from, &assessment, proofs, context)?;
            report.notes.push(format!("{} was compared with its copy, and dropped.", from.label(Role::Source)));
        }
        report.aftermath = Some(format!("{} holds the copy.", to.label(Role::Destination)));
    }
    report.left.clone_from(&blueprint.left);
    report.notes.extend(task.report.as_ref().and_then(|path| script::report(path.as_ref(), blueprint, from)));
    Ok(())
}
