//! Makes rows of a page's tags, as a browser would lay them out. End tags may be missing.

use std::cell::RefCell;
use std::io::Read;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Emitter, ForwardingEmitter, IoReader, Span, Tokenizer};

use crate::data::{Batch, Cancel, Problem, Result};
use crate::stream::{Charset, Input, TextReader};

const DEEPEST: usize = 64;
/// As the HTML standard has them.
const WIDEST_SPAN: usize = 1_000;
const HIGHEST_SPAN: usize = 65_534;
const HIGHEST_FOOT: usize = 100;
/// What is struck out is kept apart too, so that an old price and a new one do not become one number.
const BLOCKS: [&[u8]; 14] =
    [b"del", b"s", b"strike", b"p", b"div", b"li", b"dt", b"dd", b"h1", b"h2", b"h3", b"h4", b"h5", b"h6"];
const UNSEEN: [&[u8]; 5] = [b"script", b"style", b"template", b"select", b"title"];
const VOID: [&[u8]; 6] = [b"br", b"img", b"input", b"hr", b"col", b"wbr"];

#[derive(Clone, Default)]
pub struct Cell {
    /// Nothing if there is nothing to see.
    pub text: Option<String>,
    /// The cell to its left spans it.
    pub is_spanned: bool,
}

#[derive(Clone, Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    /// It is in the table's head, or has only header cells.
    pub is_heading: bool,
}

#[derive(Default)]
pub struct PageTable {
    /// Among the page's tables, in the order in which they open.
    pub number: usize,
    /// Its caption, or else its id.
    pub name: String,
    pub holds_tables: bool,
    /// Another's cell holds it, and takes its text if it has only one row.
    pub is_inner: bool,
    rows: usize,
    first_row: String,
    is_in_head: bool,
    /// The rows of a foot that comes before the body, and whether more of them follow.
    foot: (Vec<Row>, bool),
    /// For digits that are raised or lowered right after a number.
    small_digits: Option<&'static str>,
    keeps_spaces: bool,
    row: Option<Row>,
    open: Option<Tag>,
    text: String,
    /// Unless the text ends, it goes on after this white space.
    gap: Option<char>,
    /// By column, a cell from above and the rows that it has yet to span.
    hanging: Vec<(usize, Cell)>,
}

/// Enough of a tag's name to tell it from others, without a place on the heap for each tag.
#[derive(Clone, Copy, Default, PartialEq)]
struct Name([u8; 15], u8);

impl Name {
    fn of(whole: &[u8]) -> Self {
        let mut name = Self::default();
        name.0.iter_mut().zip(whole).for_each(|(own, byte)| (*own, name.1) = (*byte, name.1 + 1));
        name
    }

    fn get(&self) -> &[u8] {
        &self.0[..self.1.into()]
    }
}

#[derive(Default)]
struct Tag {
    name: Name,
    id: String,
    spans: [Option<usize>; 2],
    is_hidden: bool,
    keeps_spaces: bool,
    is_empty_text: bool,
}

impl Tag {
    fn set(&mut self, key: &[u8], value: &[u8]) {
        let value = || String::from_utf8_lossy(value);
        match key {
            b"id" => self.id = value().into(),
            b"colspan" | b"rowspan" => self.spans[usize::from(key[0] == b'r')] = value().trim().parse().ok(),
            b"style" => {
                let style = value().to_lowercase().replace(' ', "");
                self.is_hidden |= style.contains("display:none");
                self.keeps_spaces |= style.contains("white-space:pre") && !style.contains("pre-line");
            }
            _ => {}
        }
    }
}

impl PageTable {
    fn add_text(&mut self, text: &str) {
        let Some(open) = &self.open else { return };
        let small = self.small_digits.map(|digits| {
            String::from_iter(
                text.chars().map(|c| c.to_digit(10).and_then(|n| digits.chars().nth(n as usize)).unwrap_or(c)),
            )
        });
        let text = small.as_deref().unwrap_or(text);
        if self.keeps_spaces || open.keeps_spaces {
            return self.text.push_str(text);
        }
        for (at, word) in text.split([' ', '\t', '\n', '\r', '\x0c', '\u{a0}']).enumerate() {
            self.gap = self.gap.or((at > 0).then_some(' '));
            if !word.is_empty() {
                self.text.extend(self.gap.take().filter(|_| !self.text.is_empty()));
                self.text.push_str(word);
            }
        }
    }

    fn take_hanging(&mut self, to_the_end: bool) {
        let Some(row) = &mut self.row else { return };
        let last =
            self.hanging.iter().rposition(|(left, _)| *left > 0).filter(|_| to_the_end).map_or(0, |last| last + 1);
        while let Some((left, cell)) =
            self.hanging.get_mut(row.cells.len()).filter(|(left, _)| *left > 0 || row.cells.len() < last)
        {
            row.cells.push(if *left > 0 { cell.clone() } else { Cell::default() });
            *left = left.saturating_sub(1);
        }
    }

    fn close_cell(&mut self) -> Result<()> {
        let Some(tag) = self.open.take() else { return Ok(()) };
        let text = Some(std::mem::take(&mut self.text)).filter(|text| !text.is_empty() || tag.is_empty_text);
        (self.gap, self.small_digits) = (None, None);
        if tag.name.get() == b"caption" {
            self.name = text.unwrap_or_default();
            return Ok(());
        } else if tag.is_hidden {
            return Ok(());
        }
        self.take_hanging(false);
        let row = self.row.get_or_insert_default();
        row.is_heading &= self.is_in_head || tag.name.get() == b"th" || text.is_none();
        let (first, width) = (row.cells.len(), tag.spans[0].unwrap_or(1).clamp(1, WIDEST_SPAN));
        row.cells.push(Cell { text, is_spanned: false });
        row.cells.resize(first + width, Cell { text: None, is_spanned: true });
        if let Some(height) = tag.spans[1].filter(|height| *height != 1) {
            self.hanging.resize(self.hanging.len().max(first + width), Default::default());
            let below = if height == 0 { HIGHEST_SPAN } else { height.min(HIGHEST_SPAN) - 1 };
            (first..first + width).for_each(|at| self.hanging[at] = (below, row.cells[at].clone()));
        }
        if row.cells.len() > Batch::MAX_COLUMNS { Err(Batch::too_wide()) } else { Ok(()) }
    }
}

/// Hears of each row, and with nothing of a table's end. It returns whether to go on.
pub type Listener<'a> = &'a mut dyn FnMut(&PageTable, Option<Row>, &TextReader) -> Result<bool>;

struct Page<'a, 'b> {
    text: &'a RefCell<TextReader<'b>>,
    listener: Listener<'a>,
    open: Vec<PageTable>,
    opened: usize,
    tag: Tag,
    key: Vec<u8>,
    /// The element whose content is not shown, and how many of its name are open.
    unseen: Option<(Name, usize)>,
}

impl Page<'_, '_> {
    fn close_row(&mut self) -> Result<bool> {
        let Some(table) = self.open.last_mut() else { return Ok(true) };
        table.close_cell()?;
        table.take_hanging(true);
        self.text.borrow_mut().mark();
        let Some(row) = table.row.take() else { return Ok(true) };
        table.rows += 1;
        if table.is_inner && table.rows == 1 {
            table.first_row = Vec::from_iter(row.cells.iter().filter_map(|cell| cell.text.as_deref())).join(" ");
        }
        if table.foot.1 && table.foot.0.len() < HIGHEST_FOOT {
            table.foot.0.push(row);
            return Ok(true);
        }
        (self.listener)(table, Some(row), &self.text.borrow())
    }

    fn close_table(&mut self) -> Result<bool> {
        let goes_on = self.close_row()?;
        let Some(mut table) = self.open.pop().filter(|_| goes_on) else { return Ok(goes_on) };
        if let Some(outer) = self.open.last_mut().filter(|_| table.rows == 1) {
            outer.add_text(&format!(" {} ", table.first_row));
        }
        for row in std::mem::take(&mut table.foot.0).into_iter().map(Some).chain([None]) {
            if !(self.listener)(&table, row, &self.text.borrow())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn meet(&mut self, tag: Tag, opens: bool) -> Result<bool> {
        let is_of_table =
            matches!(tag.name.get(), b"table" | b"thead" | b"tbody" | b"tfoot" | b"tr" | b"td" | b"th" | b"caption");
        if let Some((name, depth)) = self.unseen.as_mut().filter(|_| !is_of_table) {
            *depth = if *name != tag.name {
                *depth
            } else if opens {
                *depth + 1
            } else {
                *depth - 1
            };
            self.unseen.take_if(|(_, depth)| *depth == 0);
            return Ok(true);
        }
        let hides = UNSEEN.contains(&tag.name.get()) || (tag.is_hidden && !VOID.contains(&tag.name.get()));
        self.unseen = (opens && hides && !is_of_table).then_some((tag.name, 1));
        if opens && tag.name.get() == b"table" {
            // Only a cell can hold a table, so the one before has lost its end tag.
            if self.open.last().is_some_and(|outer| outer.open.is_none()) && !self.close_table()? {
                return Ok(false);
            } else if self.open.len() == DEEPEST {
                return Err(Problem::source(format!("its tables are nested deeper than the limit of {DEEPEST}")));
            }
            self.open.last_mut().into_iter().for_each(|outer| outer.holds_tables = true);
            self.open.push(PageTable {
                number: self.opened,
                is_inner: !self.open.is_empty(),
                name: tag.id,
                keeps_spaces: tag.keeps_spaces,
                ..PageTable::default()
            });
            self.opened += 1;
            return Ok(true);
        }
        let Some(table) = self.open.last_mut() else {
            self.text.borrow_mut().mark();
            return Ok(true);
        };
        match tag.name.get() {
            b"table" => return self.close_table(),
            b"td" | b"th" | b"caption" => {
                table.close_cell()?;
                if opens && tag.name.get() != b"caption" {
                    table.row.get_or_insert_with(|| Row { cells: Vec::new(), is_heading: true });
                }
                table.open = opens.then_some(tag);
            }
            b"tr" | b"thead" | b"tbody" | b"tfoot" => {
                let goes_on = self.close_row()?;
                let table = self.open.last_mut().expect("it is still open");
                if tag.name.get() != b"tr" {
                    (table.is_in_head, table.hanging) = (opens && tag.name.get() == b"thead", Vec::new());
                    table.foot.1 = opens && tag.name.get() == b"tfoot";
                }
                table.row = (opens && tag.name.get() == b"tr").then(|| Row { cells: Vec::new(), is_heading: true });
                return Ok(goes_on);
            }
            name @ (b"sup" | b"sub") => {
                let follows_digit = opens && table.text.ends_with(|c: char| c.is_ascii_digit());
                table.small_digits = follows_digit.then_some(if name == b"sup" {
                    "⁰¹²³⁴⁵⁶⁷⁸⁹"
                } else {
                    "₀₁₂₃₄₅₆₇₈₉"
                });
            }
            b"pre" => table.open.iter_mut().for_each(|cell| cell.keeps_spaces = opens),
            b"br" if table.keeps_spaces => table.add_text("\n"),
            name if name == b"br" || BLOCKS.contains(&name) => table.gap = Some('\n'),
            _ => {}
        }
        Ok(true)
    }

    fn see(&mut self, event: CallbackEvent) -> Result<bool> {
        match event {
            CallbackEvent::OpenStartTag { name } => self.tag = Tag { name: Name::of(name), ..Tag::default() },
            CallbackEvent::AttributeName { name } => {
                self.tag.is_hidden |= name == b"hidden";
                self.tag.is_empty_text |= name == b"data-empty";
                name.clone_into(&mut self.key);
            }
            CallbackEvent::AttributeValue { value } => self.tag.set(&self.key, value),
            CallbackEvent::CloseStartTag { .. } => {
                let tag = std::mem::take(&mut self.tag);
                return self.meet(tag, true);
            }
            CallbackEvent::EndTag { name } => return self.meet(Tag { name: Name::of(name), ..Tag::default() }, false),
            CallbackEvent::String { value } if self.unseen.is_none() => {
                let text = str::from_utf8(value).map_err(Problem::source)?;
                self.open.last_mut().into_iter().for_each(|table| table.add_text(text));
            }
            _ => {}
        }
        Ok(true)
    }
}

struct Shared<'a, 'b>(&'a RefCell<TextReader<'b>>);

impl Read for Shared<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}

/// Pages are read as browsers read them, so looking for their errors would only take time.
struct Lenient<E>(E);

impl<E: Emitter> ForwardingEmitter for Lenient<E> {
    type Token = E::Token;

    fn inner(&mut self) -> &mut impl Emitter<Token = E::Token> {
        &mut self.0
    }

    #[inline]
    fn should_emit_errors(&mut self) -> bool {
        false
    }
}

pub fn walk(input: &Input, charset: Charset, cancel: &Cancel, listener: Listener) -> Result<()> {
    let text = RefCell::new(TextReader::new(input, charset, cancel));
    let mut page =
        Page { text: &text, listener, open: Vec::new(), opened: 0, tag: Tag::default(), key: Vec::new(), unseen: None };
    let mut has_stopped = false;
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        let seen = if has_stopped { Ok(true) } else { page.see(event) };
        has_stopped |= seen != Ok(true);
        (seen != Ok(true)).then_some(seen)
    });
    emitter.naively_switch_states(true);
    let ending = Tokenizer::new_with_emitter(IoReader::new(Shared(&text)), Lenient(emitter)).next();
    match ending {
        Some(Ok(stop)) => return stop.map(drop),
        Some(Err(error)) => return Err(text.borrow_mut().blame(Problem::source(error))),
        None => while !page.open.is_empty() && page.close_table()? {},
    }
    Ok(())
}
