use std::collections::HashMap;

/// The positions of tables, given as names with the tables that they refer to, so that each comes after those.
/// In a cycle, and where nothing decides, the order stays as it was.
pub fn parents_first(tables: &[(&str, Vec<&str>)]) -> Vec<usize> {
    let positions: HashMap<String, usize> = tables.iter().map(|(name, _)| name.to_lowercase()).zip(0..).collect();
    let (mut order, mut seen) = (Vec::new(), vec![false; tables.len()]);
    let mut pending: Vec<(usize, bool)> = (0..tables.len()).rev().map(|at| (at, false)).collect();
    while let Some((at, parents_done)) = pending.pop() {
        if parents_done {
            order.push(at);
        } else if !std::mem::replace(&mut seen[at], true) {
            pending.push((at, true));
            let parents = tables[at].1.iter().rev().filter_map(|parent| positions.get(&parent.to_lowercase()));
            pending.extend(parents.map(|parent| (*parent, false)));
        }
    }
    order
}
