use super::LATE_KEYS;
use super::cursor::{Cursor, Place, invalid};
use super::keys::with_value;
use super::layout::{Array, Layout, Shape, is_like_name};
use crate::catalog::{self, TableEntry};
use crate::connect::options::HEADER;
use crate::connect::{Deliver, Depth, Description, Endpoint, Options, ReadSummary, Selection, Source};
use crate::data::{Cancel, Kind, Problem, Remedy, Result, Typing, names, show};
use crate::files::{Filler, find_encoding, name_columns};
use crate::stream::{Charset, Input};

pub struct JsonSource {
    input: Input,
    endpoint: Endpoint,
    cancel: Cancel,
    /// What looks of some depths have shown, the latest last.
    layouts: Vec<(Depth, Layout)>,
}

fn is_like_header(row: &[String]) -> bool {
    row.iter().all(|text| is_like_name(text)) && names::distinct(row).1.is_empty()
}

impl JsonSource {
    pub fn open(endpoint: &Endpoint, cancel: &Cancel) -> Result<Self> {
        let input = Input::open(&endpoint.location, cancel)?;
        Ok(Self { input, endpoint: endpoint.clone(), cancel: cancel.clone(), layouts: Vec::new() })
    }

    pub fn layout(
        &mut self,
        found: &mut Description,
        options: &mut Options,
        depth: Depth,
        cancel: &Cancel,
    ) -> Result<&Layout> {
        let is_named = self.layouts.iter().any(|(_, layout)| layout.shape == Shape::Named);
        let charset =
            find_encoding(found, options, || Charset::guess(&self.input, depth == Depth::Whole || is_named, cancel))?;
        let serves = |(deep, layout): &(Depth, Layout)| {
            layout.charset == charset && (*deep == depth || (*deep == Depth::Head && !layout.arrays[0].is_cut_short))
        };
        let layout = match self.layouts.iter().position(serves) {
            Some(at) => self.layouts.remove(at),
            None => (depth, Layout::of(&self.input, charset, self.endpoint.capabilities().many_tables, depth, cancel)?),
        };
        Ok(&self.layouts.push_mut(layout).1)
    }

    fn latest(&self) -> &Layout {
        &self.layouts.last().expect("it has been looked at").1
    }

    /// An entry for each of the latest layout's arrays.
    fn entries(&self) -> Vec<TableEntry> {
        let paths = Vec::from_iter(self.latest().arrays.iter().map(|array| array.path.clone()));
        match self.latest().shape {
            Shape::Named => names::distinct(&paths)
                .0
                .into_iter()
                .map(|name| TableEntry { name, kind: "table", ..TableEntry::default() })
                .collect(),
            _ => vec![TableEntry::file(&self.endpoint.location.stem())],
        }
    }

    /// Calls `each` with the cursor at each row from `start` on, until it returns false.
    pub fn rows(&self, start: Place, cancel: &Cancel, mut each: impl FnMut(&mut Cursor) -> Result<bool>) -> Result<()> {
        let (Layout { charset, shape, .. }, mut goes_on) = (self.latest(), true);
        let mut cursor = Cursor::at(start, &self.input, *charset, cancel)?;
        cursor.rows(*shape != Shape::Lines, |cursor| each(cursor).inspect(|answer| goes_on = *answer))?;
        let has_more = goes_on && *shape == Shape::Array && cursor.peek()?.is_some();
        (!has_more).ok_or_else(|| invalid("there is more after the array").at_line(cursor.place().line))
    }

    fn array(
        &mut self,
        table: &str,
        found: &mut Description,
        options: &mut Options,
        depth: Depth,
        cancel: &Cancel,
    ) -> Result<Array> {
        self.layout(found, options, depth, cancel)?;
        let entries = self.entries();
        found.table.name.clone_from(&catalog::find(&entries, table)?.name);
        let at = entries.iter().position(|entry| entry.name == found.table.name).expect("it has just been found");
        Ok(self.latest().arrays[at].clone())
    }

    /// With whether its first row is a header.
    fn find(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<(Array, bool, Description)> {
        let (mut options, mut found, table) =
            (selection.options.clone(), Description::default(), selection.rows.name());
        let depth = if options.flag(&LATE_KEYS) { Depth::Whole } else { depth };
        let mut array = self.array(table, &mut found, &mut options, depth, cancel)?;
        if depth == Depth::Whole && !options.flag(&LATE_KEYS) {
            let head = self.array(table, &mut found, &mut options, Depth::Head, cancel)?;
            match head.keys.columns() == array.keys.columns() {
                true => array = Array { keys: array.keys, ..head },
                false => found.find(&mut options, &LATE_KEYS, true, "later rows have further keys"),
            }
        }
        let mut raw = Vec::from_iter(array.keys.columns().into_iter().map(|(_, name)| name));
        if let Some(first) = &array.first_row {
            let is_header = is_like_header(first) && array.has_values_below;
            found.find(
                &mut options,
                &HEADER,
                is_header,
                if is_header { "names stand above values" } else { "the first row is like the others" },
            );
        }
        let header = array.first_row.as_ref().filter(|_| options.flag(&HEADER));
        raw.iter_mut().zip(header.into_iter().flatten()).for_each(|(name, given)| name.clone_from(given));
        name_columns(&mut found, &raw, Typing::PerValue);
        let others = Vec::from_iter(self.latest().others.iter().map(|path| show::quoted(path)));
        found.notes.extend((!others.is_empty()).then(|| {
            format!("Values outside the arrays of rows are not read, such as {}.", show::list(others, "and"))
        }));
        let has_header = header.is_some();
        Ok((array, has_header, found))
    }
}

impl Source for JsonSource {
    fn heed(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }

    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        let cancel = self.cancel.clone();
        let mut look =
            |depth| self.layout(&mut Description::default(), &mut Options::default(), depth, &cancel).map(drop);
        // The first look may have failed on an accent that only a whole one finds the encoding of.
        look(Depth::Head).or_else(|_| look(Depth::Whole)).map_err(|problem| {
            if problem.kind == Kind::Source { problem.mended_by(Remedy::Replace) } else { problem }
        })?;
        Ok(self.entries())
    }

    fn describe(&mut self, selection: &Selection, depth: Depth, cancel: &Cancel) -> Result<Description> {
        self.find(selection, depth, cancel).map(|(.., found)| found)
    }

    fn count(&mut self, selection: &Selection, cancel: &Cancel) -> Result<u64> {
        self.find(selection, Depth::Whole, cancel).map(|(array, has_header, _)| array.keys.rows - u64::from(has_header))
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (Array { start, mut keys, .. }, mut skips, found) = self.find(selection, Depth::Head, cancel)?;
        let mut columns = vec![None; keys.count()];
        keys.columns().into_iter().enumerate().for_each(|(column, (node, _))| columns[node] = Some(column));
        let mut filler = Filler::new(found.table.columns.len(), "line", selection, cancel, deliver);
        let late = || Problem::source("this row has a key that the first ones lack").fix("Set late_keys=true.");
        let filled = self.rows(start, cancel, |cursor| {
            if std::mem::take(&mut skips) {
                return cursor.item(|_, _, _| Ok(true));
            }
            cursor.item(|item, _, place| {
                filler.start(place.line);
                keys.add(item, &mut |node, raw| {
                    let column = columns.get(node).copied().flatten().ok_or_else(late)?;
                    with_value(raw, |value| filler.set(column, value))
                })?;
                (keys.count() == columns.len()).ok_or_else(late)
            })?;
            filler.end(|| cursor.progress())
        });
        filler.finish(filled).map(|()| ReadSummary::default())
    }
}
