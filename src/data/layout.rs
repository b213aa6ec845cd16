//! Where the table starts in a grid that people laid out, and whether its first row names the columns.

use super::{Batch, DecimalMark, OwnedValue, Value, number_text, show, time_text};

pub const HIGHEST_FOOTER: usize = 20;

type Row = Vec<OwnedValue>;

fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.view().is_blank()).count()
}

/// Years name columns too, though not the first.
fn has_only_names(row: &Row) -> bool {
    let is_name = |(at, cell): (usize, &OwnedValue)| match shape(cell.view()) {
        Shape::Year => at > 0,
        other => matches!(other, Shape::Label | Shape::Blank),
    };
    row.iter().enumerate().all(is_name)
}

/// How many rows stand above the table: titles, notes and blank rows.
pub fn rows_above(rows: &[Row], may_have_header: bool) -> usize {
    const DEEPEST_TITLE: usize = 20;
    let Some(first) = rows.iter().position(|row| filled(row) > 0) else { return 0 };
    let mut fills: Vec<usize> = rows.iter().map(filled).filter(|fill| *fill > 0).collect();
    // The second widest, so that one broken row does not make the header look like a title.
    fills.sort_unstable();
    let wide = fills[fills.len().saturating_sub(if fills.len() > 2 { 2 } else { 1 })];
    let mut widest_above = 0;
    for (index, row) in rows.iter().enumerate().skip(first).take(DEEPEST_TITLE) {
        let fill = filled(row);
        if index > first && fill > widest_above && fill * 2 > wide {
            let set_apart = filled(&rows[index - 1]) == 0;
            let above = &rows[first..index];
            let only_labels = above.iter().all(|row| filled(row) == 0 || shape(row[0].view()) == Shape::Label);
            let names_only = has_only_names(row);
            let (is_header, proven) = if may_have_header { vote(&rows[index..]) } else { (false, false) };
            let far_narrower = widest_above * 2 <= wide;
            let short_lines = above.iter().all(|title| title.len() == 1);
            if (is_header && set_apart && (proven || far_narrower))
                || (is_header
                    && far_narrower
                    && only_labels
                    && (names_only || proven)
                    && (proven || (widest_above == 1 && (short_lines || wide > 3))))
                || (set_apart && short_lines)
            {
                return (first..index).rev().take_while(|at| names_groups(&rows[*at..])).last().unwrap_or(index);
            }
        }
        widest_above = widest_above.max(fill);
    }
    first
}

/// Whether the first row, sparse as it is, is the top of a header and no title.
fn names_groups(rows: &[Row]) -> bool {
    let (top, is_filled) = (&rows[0], |cell: &OwnedValue| !cell.view().is_blank());
    let has_gap = top.iter().skip_while(|cell| !is_filled(cell)).skip_while(|cell| is_filled(cell)).any(is_filled);
    has_gap && filled(top) > 2 && header_height(rows) > header_height(&rows[1..])
}

/// One of the first row's words, if it has only words and all of them stand over numbers.
pub fn unit(rows: &[Row]) -> Option<String> {
    let (first, body) = rows.split_first().filter(|(_, body)| body.len() > 1)?;
    let is_over_numbers = |at: usize| {
        let below = Vec::from_iter(body.iter().filter_map(|row| row.get(at)).map(|cell| shape(cell.view())));
        !below.contains(&Shape::Label) && below.iter().any(|shape| *shape != Shape::Blank)
    };
    let mut words = first.iter().map(OwnedValue::view).enumerate().filter(|(_, cell)| !cell.is_blank());
    let example = words.clone().next()?.1.to_string();
    words.all(|(at, cell)| shape(cell) == Shape::Label && is_over_numbers(at)).then_some(example)
}

/// How many of the last rows look like totals or footnotes.
pub fn footer_rows(batch: &Batch) -> usize {
    const TOTALS: [&str; 9] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合計"];
    let is_footer = |row: &usize| {
        let mut cells =
            (0..batch.columns.len()).map(|at| (at, batch.get(*row, at))).filter(|(_, cell)| !cell.is_blank());
        let Some((at, Value::Text(text))) = cells.next() else { return false };
        let rest = Vec::from_iter(cells.map(|(_, cell)| shape(cell)));
        match rest.is_empty() {
            true => {
                at == 0
                    && batch.columns.len() > 2
                    && text.trim().contains(' ')
                    && shape(Value::Text(text)) == Shape::Label
            }
            false => {
                TOTALS.contains(&text.trim_matches([' ', ':']).to_lowercase().as_str()) && !rest.contains(&Shape::Label)
            }
        }
    };
    (0..batch.rows()).rev().take(HIGHEST_FOOTER).take_while(is_footer).count()
}

/// Whether the first row is a header, and why.
pub fn header(rows: &[Row]) -> (bool, String) {
    let first = rows.first().into_iter().flatten();
    match vote(rows) {
        (true, true) => (true, "names stand above numbers or dates".to_owned()),
        (true, false) => (true, "the first row holds names".to_owned()),
        (false, _) => {
            let typed = first.map(OwnedValue::view).find(|cell| !matches!(shape(*cell), Shape::Label | Shape::Blank));
            (false, format!("the first row is data: it has {}", show::quoted(&typed.unwrap_or_default().to_string())))
        }
    }
}

/// How many rows a header takes. A further one names columns that the rows above leave to a group, and stands over numbers.
pub fn header_height(rows: &[Row]) -> usize {
    const HIGHEST: usize = 5;
    let is_blank = |row: &Row, at: usize| row.get(at).is_none_or(|cell| cell.view().is_blank());
    let continues = |below: &usize| {
        let (above, row) = (&rows[below - 1], &rows[*below]);
        let is_grouped = |at: &usize| {
            let group = (0..*at).rfind(|left| !is_blank(above, *left));
            is_blank(above, *at) && !is_blank(row, *at) && group.is_some_and(|left| !is_blank(row, left))
        };
        // One column without a name, over a full row, is not enough.
        let is_sparse = is_blank(above, 0) || filled(row) < row.len();
        has_only_names(row) && (1..row.len()).filter(is_grouped).nth(usize::from(!is_sparse)).is_some()
    };
    let height = (1..rows.len().min(HIGHEST)).take_while(continues).count() + 1;
    let is_data = |row: &Row| row.iter().any(|cell| !matches!(shape(cell.view()), Shape::Label | Shape::Blank));
    // Two names over numbers are surer than one, which may be a missing value's.
    let proofs = |last: &Row| {
        let body = Vec::from_iter(rows[height..].iter().filter(|row| filled(row) > 0).take(20));
        let is_typed = |at: usize| {
            body.iter().any(|row| !is_blank(row, at))
                && body.iter().all(|row| row.get(at).is_none_or(|cell| shape(cell.view()) != Shape::Label))
        };
        let names =
            (0..last.len()).filter(|at| !is_blank(last, *at) && is_typed(*at)).map(|at| last[at].view().to_string());
        names.collect::<std::collections::HashSet<_>>().len()
    };
    if height > 1 && rows[height..].iter().any(is_data) && proofs(&rows[height - 1]) > 1 { height } else { 1 }
}

/// A name for each column from a header's rows. A group's name, which a merged cell has only once, goes to all its columns.
pub fn joined_names(header: &[Row], width: usize) -> Vec<String> {
    let text = |row: usize, at: usize| header[row].get(at).map(|cell| cell.view().to_string()).unwrap_or_default();
    if header.len() == 1 {
        return (0..width).map(|at| text(0, at)).collect();
    }
    let mut path = vec![String::new(); header.len()];
    let name = |at: usize| {
        let own = Vec::from_iter((0..header.len()).map(|row| text(row, at).trim().to_owned()));
        let first = own.iter().position(|name| !name.is_empty()).unwrap_or(0);
        path[first..].clone_from_slice(&own[first..]);
        let mut parts = Vec::from_iter(path.iter().map(String::as_str).filter(|name| !name.is_empty()));
        parts.dedup();
        parts.join(" ")
    };
    (0..width).map(name).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Blank,
    Label,
    /// A whole number that could be a year, and so could name a column.
    Year,
    Whole,
    Fraction,
    Time,
}

fn shape(value: Value) -> Shape {
    let number = match value {
        blank if blank.is_blank() => return Shape::Blank,
        Value::Text(text) if time_text::parse(text).is_some() => return Shape::Time,
        Value::Text(text) => {
            let found = [DecimalMark::Point, DecimalMark::Comma].into_iter().find_map(|m| number_text::parse(text, m));
            let Some(number) = found else { return Shape::Label };
            (!number.marked).then(|| if number.grouped { 0 } else { number.mantissa.units() })
        }
        Value::Integer(number) => Some(number.into()),
        Value::Float(_) | Value::Decimal(_) => None,
        Value::Date(_) | Value::Time(_) | Value::DateTime(..) | Value::Zoned(..) => return Shape::Time,
        _ => return Shape::Label,
    };
    match number {
        Some(1900..=2100) => Shape::Year,
        Some(_) => Shape::Whole,
        None => Shape::Fraction,
    }
}

/// Whether the first row is a header, and whether the rows below prove it.
fn vote(rows: &[Row]) -> (bool, bool) {
    let Some((first, body)) = rows.split_first() else { return (true, false) };
    let mut like_its_column = false;
    for (index, cell) in first.iter().enumerate() {
        let below = body.iter().filter_map(|row| Some(shape(row.get(index)?.view()))).filter(|s| *s != Shape::Blank);
        let below: Vec<Shape> = below.collect();
        let mostly = |wanted: &dyn Fn(Shape) -> bool| below.iter().filter(|s| wanted(**s)).count() * 2 > below.len();
        match shape(cell.view()) {
            Shape::Blank => {}
            Shape::Label if mostly(&|shape| shape != Shape::Label) => return (true, true),
            Shape::Label => {}
            Shape::Year => like_its_column |= mostly(&|shape| shape == Shape::Year),
            Shape::Time => like_its_column |= !mostly(&|shape| shape != Shape::Time),
            Shape::Whole | Shape::Fraction => like_its_column |= !mostly(&|s| matches!(s, Shape::Label | Shape::Time)),
        }
    }
    (!like_its_column, false)
}
