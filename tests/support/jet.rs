//! Makes a small Access 2000 file, with only what a reader needs. Each table has a definition, a map and one page of rows.

const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Short(i16),
    Long(i32),
    /// In ten-thousandths.
    Money(i64),
    /// Days since 1899-12-30.
    Moment(f64),
    Text(&'a str),
}

pub struct Table<'a> {
    pub name: &'a str,
    pub columns: &'a [&'a str],
    /// The first has no NULL, so that it shows the types.
    pub rows: Vec<Vec<Cell<'a>>>,
    /// Its first column numbers the rows and is the primary key.
    pub is_keyed: bool,
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn word(number: usize) -> [u8; 2] {
    (number as u16).to_le_bytes()
}

fn placed(length: usize, parts: &[(usize, &[u8])]) -> Vec<u8> {
    let mut bytes = vec![0; length];
    parts.iter().for_each(|(at, part)| bytes[*at..at + part.len()].copy_from_slice(part));
    bytes
}

impl Cell<'_> {
    /// Its type's number, and its bytes.
    fn stored(self) -> (u8, Vec<u8>) {
        match self {
            Self::Null => (0, Vec::new()),
            Self::Short(number) => (3, number.to_le_bytes().into()),
            Self::Long(number) => (4, number.to_le_bytes().into()),
            Self::Money(units) => (5, units.to_le_bytes().into()),
            Self::Moment(days) => (8, days.to_le_bytes().into()),
            Self::Text(text) => (10, wide(text)),
        }
    }
}

fn data_page(owner: usize, rows: &[Vec<u8>]) -> Vec<u8> {
    let (mut page, mut start) = (placed(PAGE, &[(0, &[1, 1]), (4, &word(owner)), (12, &word(rows.len()))]), PAGE);
    for (at, row) in rows.iter().enumerate() {
        start -= row.len();
        page[start..][..row.len()].copy_from_slice(row);
        page[14 + 2 * at..][..2].copy_from_slice(&word(start));
    }
    page
}

impl Table<'_> {
    fn is_text(&self, column: usize) -> bool {
        matches!(self.rows[0][column], Cell::Text(_))
    }

    fn row(&self, cells: &[Cell]) -> Vec<u8> {
        let (texts, fixed): (Vec<usize>, Vec<usize>) = (0..cells.len()).partition(|at| self.is_text(*at));
        let (mut row, mut starts) = (word(cells.len()).to_vec(), Vec::new());
        for at in fixed {
            row.extend(placed(self.rows[0][at].stored().1.len(), &[(0, &cells[at].stored().1)]));
        }
        for at in &texts {
            starts.push(row.len());
            row.extend(cells[*at].stored().1);
        }
        starts.push(row.len());
        row.extend(starts.into_iter().rev().chain([texts.len()]).flat_map(word));
        let bits =
            |eight: &[Cell]| eight.iter().rev().fold(0, |all, cell| all << 1 | u8::from(!matches!(cell, Cell::Null)));
        row.extend(cells.chunks(8).map(bits));
        row
    }

    fn pages(&self, first: usize) -> Vec<u8> {
        let (width, keys, mut entries) = (self.columns.len(), usize::from(self.is_keyed), Vec::new());
        let (mut texts, mut offset) = (0, 0);
        for (at, (kind, bytes)) in self.rows[0].iter().map(|cell| cell.stored()).enumerate() {
            let flags = u8::from(!self.is_text(at)) | if at < keys { 4 } else { 2 };
            let length = if self.is_text(at) { 100 } else { bytes.len() };
            let numbers = [(5, at), (7, texts), (9, at), (21, offset), (23, length)].map(|(at, n)| (at, word(n)));
            let mut entry = placed(25, &numbers.each_ref().map(|(at, number)| (*at, &number[..])));
            (entry[0], entry[15]) = (kind, flags);
            entries.extend(entry);
            if self.is_text(at) { texts += 1 } else { offset += length }
        }
        let named = |name: &&str| [word(2 * name.chars().count()).to_vec(), wide(name)].concat();
        entries.extend(self.columns.iter().flat_map(named));
        if self.is_keyed {
            entries.extend(placed(52, &[(6, &[1]), (7, &[0xff, 0xff, 0].repeat(9)), (46, &[0x89])]));
            entries.extend([placed(28, &[(23, &[1])]), named(&"PrimaryKey")].concat());
        }
        let counts =
            [(16, self.rows.len()), (41, width), (43, texts), (45, width), (47, keys), (51, keys), (56, first + 1)];
        let mut definition = placed(PAGE, &[(0, &[2, 1]), (40, b"N"), (63 + 12 * keys, &entries)]);
        counts.iter().for_each(|(at, count)| definition[*at..][..2].copy_from_slice(&word(*count)));
        let map = placed(6, &[(1, &word(first + 2)), (5, &[1])]);
        let rows = Vec::from_iter(self.rows.iter().map(|cells| self.row(cells)));
        [definition, data_page(0, &[map]), data_page(first, &rows)].concat()
    }
}

/// A header of zeros, which has no password, under RC4 with the key that all such files use.
fn hidden_zeros() -> Vec<u8> {
    let (mut state, mut other) = (Vec::from_iter(0..=255_u8), 0_u8);
    for at in 0..256 {
        other = other.wrapping_add(state[at]).wrapping_add([0xc7, 0xda, 0x39, 0x6b][at % 4]);
        state.swap(at, other.into());
    }
    other = 0;
    let next = |at: usize| {
        other = other.wrapping_add(state[at]);
        state.swap(at, other.into());
        state[usize::from(state[at].wrapping_add(state[usize::from(other)]))]
    };
    (1..=128).map(next).collect()
}

/// Each link is a table and its column, and those that they refer to.
pub fn database<'a>(mut tables: Vec<Table<'a>>, links: &[[&'a str; 4]]) -> Vec<u8> {
    let columns =
        &["szRelationship", "szObject", "szColumn", "szReferencedObject", "szReferencedColumn", "grbit", "icolumn"];
    let link =
        |names: &[&'a str; 4]| [&[Cell::Text(names[1])][..], &names.map(Cell::Text), &[Cell::Long(0); 2]].concat();
    tables.insert(
        0,
        Table { name: "MSysRelationships", columns, rows: links.iter().map(link).collect(), is_keyed: false },
    );
    let entry = |(at, table): (usize, &Table<'a>)| {
        let flags = if at == 0 { i32::MIN } else { 0 };
        vec![Cell::Long(5 + 3 * at as i32), Cell::Text(table.name), Cell::Short(1), Cell::Long(flags)]
    };
    let rows = tables.iter().enumerate().map(entry).collect();
    tables.insert(0, Table { name: "MSysObjects", columns: &["Id", "Name", "Type", "Flags"], rows, is_keyed: false });
    let mut file = placed(2 * PAGE, &[(0, b"\0\x01\0\0Standard Jet DB\0\x01"), (0x18, &hidden_zeros())]);
    tables.iter().for_each(|table| file.extend(table.pages(file.len() / PAGE)));
    file
}
