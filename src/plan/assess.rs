//! Judges a column's conversion by putting its most demanding values through the real mapping.

use crate::catalog::Table;
use crate::data::{Batch, Column, DataType, Inference, Numbering, Problem, Value, Witness, show};
use crate::transform::{ColumnMap, Mapper, Transform};

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Safe,
    /// Every row goes in, but something of its value or spelling does not.
    Lossy(String),
    /// A known row, or the column as a whole, will be refused.
    Impossible(Problem),
    /// The user has to say how to read it.
    Open,
    Skipped,
    /// A column of the existing table that nothing feeds.
    Unfed,
}

/// The verdict, and an example of what becomes of a value where that is worth seeing.
pub fn assess(
    map: &ColumnMap,
    (source, found): (Option<&Column>, Option<&Inference>),
    table: &Table,
    at: usize,
    numbering: &Numbering,
) -> (Verdict, Option<String>) {
    let any_row = [Witness { line: 1, value: Default::default() }];
    let witnesses = found.map_or(&any_row[..], |found| &found.witnesses);
    let mut batch = Batch { numbering: numbering.clone(), ..Batch::default() };
    batch.reset(1, numbering.noun);
    for witness in witnesses {
        batch.push(0, witness.value.view());
        batch.end_row(witness.line);
    }
    Mapper::single(map, source, table, at).apply(&mut batch);
    if let Some(rejection) = batch.rejections.first() {
        return (Verdict::Impossible(rejection.problem.clone()), None);
    }
    let change = |(row, witness): (usize, &Witness)| {
        let (before, after) = (witness.value.view(), batch.get(row, 0));
        let changed = !before.is_blank() && before.to_string() != after.to_string();
        let shown = |value: Value| {
            if matches!(after, Value::Text(_)) {
                show::quoted(&value.to_string())
            } else {
                show::clip(&value.to_string(), 30)
            }
        };
        changed.then(|| format!("{} becomes {}.", shown(before), shown(after)))
    };
    let to = map.data_type.unwrap_or_default();
    let cuts = |transform: &&Transform| !matches!(transform, Transform::Trim | Transform::ParseDate(_));
    let verdict = match (found.and_then(|found| found.code.as_ref()), map.transforms.iter().find(cuts)) {
        (_, Some(transform)) => Verdict::Lossy(format!("{transform} changes values, and that cannot be undone.")),
        (Some(code), _) if to.is_number() => {
            Verdict::Lossy(format!("As a number, {} loses its spelling.", show::quoted(&code.value.view().to_string())))
        }
        _ if to == DataType::Float
            && found.is_some_and(|found| matches!(found.data_type, DataType::Decimal { .. })) =>
        {
            Verdict::Lossy("Each value comes back from a float, but sums of floats are not exact.".to_owned())
        }
        _ => Verdict::Safe,
    };
    (verdict, witnesses.iter().enumerate().find_map(change))
}
