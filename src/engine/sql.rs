//! The `sql` task.

use super::StepReport;
use super::destination::make_room_in;
use super::step::StepContext;
use super::unit::lock;
use crate::connect::Role;
use crate::data::{Problem, Result};
use crate::package::{SqlTask, TableRole};

pub fn run(task: &SqlTask, context: &StepContext, report: &mut StepReport) -> Result<()> {
    let endpoint = &context.bound.endpoints[&task.connection];
    let key = |table: &str| (task.connection.clone(), table.to_lowercase());
    let session = context.unit.session(endpoint)?;
    let session = &mut **lock(&session);
    let mut work = || {
        let wanted = match &task.table {
            Some((table, TableRole::Creates(if_exists))) => {
                make_room_in(context, session, endpoint, table, *if_exists)?.is_none()
            }
            Some((table, TableRole::Completes)) => lock(context.created).contains(&key(table)),
            None => true,
        };
        if !wanted {
            return Ok(());
        }
        report.written = session.execute(&task.sql, &context.bound.values(&task.parameters)?)?;
        if let Some((table, TableRole::Creates(_))) = &task.table {
            session.describe(table)?.ok_or_else(|| {
                Problem::value(format!("the SQL did not create {table}"))
                    .fix("Keep that name in the SQL, or rename the table.")
            })?;
            lock(context.created).insert(key(table));
        }
        Ok(())
    };
    work().map_err(|problem: Problem| problem.about(endpoint.label(Role::Destination)))
}
