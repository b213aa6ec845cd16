use std::collections::HashMap;

/// The positions of tables, given as names with the tables that they refer to, so that each comes after those.
pub fn parents_first(tables: &[(&str, Vec<&str>)]) -> Vec<usize> {
    let positions: HashMap<String, usize> = tables.iter().map(|(name, _)| name.to_lowercase()).zip(0..).collect();
    let parents =
        |at: usize| tables[at].1.iter().filter_map(|parent| positions.get(&parent.to_lowercase()).copied()).collect();
    needs_first(tables.len(), 0..tables.len(), parents)
}

/// `wanted`, which are positions below `count`, each after those that it needs. In a cycle, and where nothing decides,
/// the order stays as it was.
pub fn needs_first(
    count: usize,
    wanted: impl DoubleEndedIterator<Item = usize>,
    needs: impl Fn(usize) -> Vec<usize>,
) -> Vec<usize> {
    let (mut order, mut seen) = (Vec::new(), vec![false; count]);
    let mut pending: Vec<(usize, bool)> = wanted.rev().map(|at| (at, false)).collect();
    while let Some((at, needs_done)) = pending.pop() {
        if needs_done {
            order.push(at);
        } else if !std::mem::replace(&mut seen[at], true) {
            pending.push((at, true));
            pending.extend(needs(at).into_iter().rev().map(|need| (need, false)));
        }
    }
    order
}
