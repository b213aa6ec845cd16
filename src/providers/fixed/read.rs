use super::FIELDS;
use super::breaks::{self, Ink, is_inner_rule, is_row_count, is_rule};
use crate::catalog::TableEntry;
use crate::connect::options::{HEADER, HEADER_ROWS, KEEP_EMPTY_ROWS, NULL_TEXT, SKIP_ROWS};
use crate::connect::{Deliver, Depth, Description, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, OwnedValue, Result, Spans, Typing, Value, show};
use crate::files::{Filler, describe_grid, find_encoding, name_columns};
use crate::stream::{Charset, Input, TextReader};

const SAMPLE_LINES: usize = 200;
const SHOWN_LINES: usize = 40;
const SHOWN_CHARACTERS: usize = 10_000;

pub struct FixedSource {
    input: Input,
    name: String,
    /// Of all the lines from some line on, in some encoding.
    ink: Option<((usize, Charset), Ink)>,
}

struct Format {
    description: Description,
    charset: Charset,
    spans: Spans,
    titles: usize,
    /// The rule under the header, if bars stand between the fields.
    frame: Option<String>,
    /// The lines before the first row.
    top: usize,
}

/// Gives each field without the spaces around it. Returns what the line has after the last.
fn split<'a>(line: &'a str, spans: &Spans, has_bars: bool, mut each: impl FnMut(usize, &'a str)) -> &'a str {
    let is_framed = has_bars && spans.0.first().is_some_and(|first| first.start == 1);
    let line = if is_framed { line.trim_end().strip_suffix('|').unwrap_or(line) } else { line };
    let (mut rest, mut place, is_ascii) = (line, 0, line.is_ascii());
    // Clients that print bars line them up by the width on a screen, which is not the count of characters.
    if has_bars && !is_ascii && line.split('|').count() == spans.0.len() + usize::from(is_framed) {
        line.split('|')
            .skip(is_framed.into())
            .enumerate()
            .for_each(|(column, text)| each(column, text.trim_matches(' ')));
        return "";
    }
    let mut take = |count: usize| {
        let length = if is_ascii {
            count.min(rest.len())
        } else {
            rest.char_indices().nth(count).map_or(rest.len(), |(at, _)| at)
        };
        let taken;
        (taken, rest) = rest.split_at(length);
        taken.trim_matches(' ')
    };
    for (column, span) in spans.0.iter().enumerate() {
        take(span.start - std::mem::replace(&mut place, span.end));
        each(column, take(span.len()));
    }
    take(usize::MAX)
}

fn is_blank(line: &str) -> bool {
    line.trim_matches([' ', '\t', '\x0c', '\x1a']).is_empty()
}

impl FixedSource {
    pub fn new(input: Input, name: String) -> Self {
        Self { input, name, ink: None }
    }

    /// Gives the lines after the first `skipped`, each with its number, until `each` returns false.
    fn lines(
        &self,
        charset: Charset,
        skipped: usize,
        cancel: &Cancel,
        mut each: impl FnMut(&str, u64, &TextReader) -> Result<bool>,
    ) -> Result<()> {
        let (mut reader, mut line, mut number) = (TextReader::new(&self.input, charset, cancel), String::new(), 0);
        while reader.next_line(&mut line)? {
            number += 1;
            if number > skipped as u64 && !each(&line, number, &reader)? {
                break;
            }
        }
        Ok(())
    }

    fn head(&self, charset: Charset, skipped: usize, cancel: &Cancel) -> Result<Vec<String>> {
        let (mut lines, mut bytes) = (Vec::new(), 0);
        self.lines(charset, skipped, cancel, |line, _, _| {
            bytes += line.len();
            lines.push(line.to_owned());
            Ok(lines.len() < SAMPLE_LINES && bytes < Batch::MAX_BYTES * 16)
        })?;
        Ok(lines)
    }

    /// A later line may fill a gap that the first ones have, so all are looked at.
    fn ink(&mut self, skipped: usize, charset: Charset, cancel: &Cancel) -> Result<&Ink> {
        if self.ink.as_ref().is_none_or(|(known, _)| *known != (skipped, charset)) {
            let mut ink = Ink::default();
            self.lines(charset, skipped, cancel, |line, _, _| {
                if !is_blank(line) && !is_row_count(line) && !is_inner_rule(line) {
                    ink.add(&line[..line.floor_char_boundary(Spans::WIDEST)]);
                }
                Ok(true)
            })?;
            self.ink = Some(((skipped, charset), ink));
        }
        Ok(&self.ink.as_ref().expect("it has been worked out").1)
    }

    fn format(&mut self, selection: &Selection, cancel: &Cancel) -> Result<Format> {
        let (mut found, mut options) = (Description::default(), selection.options.clone());
        found.table.name.clone_from(&self.name);
        let charset = find_encoding(&mut found, &mut options, || Charset::guess(&self.input, true, cancel))?;
        let titles = breaks::titles(&self.head(charset, 0, cancel)?);
        found.find(
            &mut options,
            &SKIP_ROWS,
            titles,
            if titles > 0 { "they are not part of the table" } else { "the table starts at the top" },
        );
        let titles = options.count(&SKIP_ROWS);
        let mut lines = self.head(charset, titles, cancel)?;
        found.lines =
            lines.iter().take(SHOWN_LINES).map(|line| line.chars().take(SHOWN_CHARACTERS).collect()).collect();
        if lines.is_empty() {
            return Ok(Format {
                description: found,
                charset,
                spans: Spans::default(),
                frame: None,
                titles,
                top: titles,
            });
        }
        let rule = lines.get(1).is_some_and(|line| is_rule(line)).then(|| lines.remove(1));
        if options.get(FIELDS.key).is_none() {
            let body = self.ink(titles + 1 + usize::from(rule.is_some()), charset, cancel)?;
            let (spans, why) = breaks::suggest(&lines[0], rule.as_ref(), body);
            (spans.0.len() <= Batch::MAX_COLUMNS).ok_or_else(Batch::too_wide)?;
            found.find(&mut options, &FIELDS, spans, why);
        }
        let spans: Spans = options.text(&FIELDS).parse()?;
        let frame = rule.clone().filter(|rule| rule.contains('+') && lines[0].contains('|'));
        let row = |line: &String| {
            let mut cells = Vec::new();
            split(line, &spans, frame.is_some(), |_, text| cells.push(OwnedValue::Text(text.to_owned())));
            cells
        };
        if rule.is_some() {
            found.find(&mut options, &HEADER, true, "dashes stand under it");
        }
        // Its header has several rows only where that is stated.
        options.set(HEADER_ROWS.key, options.count(&HEADER_ROWS).to_string());
        let (height, raw) =
            describe_grid(&mut found, &mut options, &Vec::from_iter(lines.iter().map(row)), spans.0.len());
        // The next report may have wider values. Its header shows whether its fields are still the same.
        found.findings.iter_mut().for_each(|finding| finding.is_passing = height > 0 && finding.key == FIELDS.key);
        name_columns(&mut found, &raw, Typing::Spelled);
        Ok(Format {
            description: found,
            charset,
            spans,
            titles,
            top: titles + height + usize::from(height > 0 && rule.is_some()),
            frame,
        })
    }
}

impl Source for FixedSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry::file(&self.name)])
    }

    fn describe(&mut self, selection: &Selection, _: Depth, cancel: &Cancel) -> Result<Description> {
        self.format(selection, cancel).map(|format| format.description)
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (Format { charset, spans, frame, titles, top, .. }, options) =
            (self.format(selection, cancel)?, &selection.options);
        let (null_text, keeps_empty) = (options.text(&NULL_TEXT), options.flag(&KEEP_EMPTY_ROWS));
        let (mut filler, mut overlong) = (Filler::new(spans.0.len(), "line", selection, cancel, deliver), None);
        let mut summary = ReadSummary { titles: titles as u64, ..ReadSummary::default() };
        let read = self.lines(charset, top, cancel, |line, number, reader| {
            if is_row_count(line) || (spans.0.len() > 1 && is_inner_rule(line)) || frame.as_deref() == Some(line) {
                summary.footers += 1;
            } else if is_blank(line) && !keeps_empty {
                summary.empty_rows += 1;
            } else {
                filler.start(number);
                let rest = split(line, &spans, frame.is_some(), |column, text| {
                    if !text.is_empty() && text != null_text {
                        filler.set(column, Value::Text(text));
                    }
                });
                overlong = overlong.or((!is_blank(rest)).then_some(number));
                return filler.end(|| reader.progress());
            }
            Ok(true)
        });
        summary
            .notes
            .extend(overlong.map(|line| {
                format!("Text after the last field is not read, the first on line {}.", show::count(line))
            }));
        filler.finish(read).map(|()| summary)
    }
}
