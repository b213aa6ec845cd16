use super::detect::Format;
use super::options::{DELIMITER, ENCODING, LINE_END, named_delimiter};
use super::preset;
use super::read::TextSource;
use super::spell::Spelling;
use super::write::{Open, TextWriter};
use crate::catalog::Table;
use crate::connect::options::{DECIMAL_MARK, HEADER};
use crate::connect::{Depth, Description, Endpoint, Flow, Options, Rows, Selection, Session, Source, Target, Writer};
use crate::data::{Batch, Cancel, Conventions, DecimalMark, Inference, Kind, Result, TableProfile, Value};
use crate::stream::{Charset, Evidence, Output, Packed, TextStream, unwritable};

pub struct TextSession {
    endpoint: Endpoint,
    cancel: Cancel,
    /// The file that is there now counts, until it is dropped.
    keeps_file: bool,
    open: Option<Open>,
    staged: Option<Output>,
}

impl TextSession {
    pub fn begin(endpoint: &Endpoint, cancel: &Cancel) -> Self {
        let keeps_file = endpoint.location.has_content();
        Self { endpoint: endpoint.clone(), cancel: cancel.clone(), keeps_file, open: None, staged: None }
    }

    fn existing(&self, depth: Depth) -> Result<(TextSource, Format)> {
        let source = TextSource::open(&self.endpoint, &self.cancel)?;
        let format =
            source.format(&self.endpoint.options, depth, &self.cancel).map_err(|p| p.as_kind(Kind::Destination))?;
        Ok((source, format))
    }

    /// The options that continue the file that is there in its own style, and its columns with a decimal comma.
    fn continuing(&self, source: &mut TextSource, format: &Format) -> Result<(Options, Vec<usize>)> {
        let Description { table, likely_mark, .. } = &format.description;
        let mut profile = TableProfile::new(&table.columns, *likely_mark);
        let selection = Selection::new(Rows::Table(table.name.clone()), format.options.clone());
        // A broken row in the file is no reason not to add to it, and the rows before it have had their say.
        let _ = source.read(&selection, &self.cancel, &mut |batch| {
            profile.add(batch);
            Ok(Flow::Continue(()))
        });
        self.cancel.check()?;
        let has_comma = |found: &Inference| match &found.doubt {
            Some(doubt) => doubt.option == DECIMAL_MARK.key && *likely_mark == Some(DecimalMark::Comma),
            None => found.data_type.is_number() && found.conventions.decimal_mark == Some(DecimalMark::Comma),
        };
        let found = profile.conclude(Conventions::default());
        let comma_columns: Vec<usize> = (0..found.len()).filter(|column| has_comma(&found[*column])).collect();
        let mark = if comma_columns.is_empty() { "." } else { "," };
        Ok((
            Options::from_iter([(LINE_END.key, format.line_end), (DECIMAL_MARK.key, mark)]).with(&format.options),
            comma_columns,
        ))
    }

    fn start(&mut self, table: Table, options: &Options, sink: Packed) -> Result<&mut Open> {
        Ok(self.open.insert(Open { table, spelling: Spelling::new(options)?, sink, comma_columns: Vec::new() }))
    }

    fn start_afresh(&mut self, table: Table, options: &Options) -> Result<()> {
        let open = self.start(table, options, Packed::create(&self.endpoint.location)?)?;
        let mut text = Vec::new();
        if open.spelling.charset.needs_byte_order_mark()
            || (preset::is_for_excel(options) && open.spelling.charset == Charset::UTF_8)
        {
            text.extend_from_slice("\u{feff}".as_bytes());
        }
        if options.flag(&HEADER) {
            open.spelling.row(open.table.column_names().map(Value::Text), &mut text);
        }
        if open.put(&text)? {
            return Ok(());
        }
        Err(open.spelling.lacks("a column's name"))
    }

    /// Starts with the file that is there: all of it, or with `only_head` what stands above its rows.
    fn start_after_existing(&mut self, only_head: bool) -> Result<()> {
        let (mut source, format) = self.existing(Depth::Whole)?;
        let (options, comma_columns) = self.continuing(&mut source, &format)?;
        let mut stream = TextStream::new(&source.input, Charset::named(options.text(&ENCODING))?);
        let (mut text, mut output) = (String::new(), Output::create(&self.endpoint.location)?);
        while !stream.ended() && (!only_head || text.len() < format.start.0) {
            self.cancel.check()?;
            if !only_head {
                text = text.pop().into_iter().collect();
            }
            stream.append(&mut text, Batch::MAX_BYTES).map_err(|problem| problem.as_kind(Kind::Destination))?;
        }
        if only_head {
            text.truncate(format.start.0);
        } else {
            output.keep_existing().map_err(unwritable)?;
        }
        let open = self.start(format.description.table, &options, Packed::new(output, source.input.packing())?)?;
        open.comma_columns = comma_columns;
        if only_head {
            let mark = if Charset::guess(&source.input, false, &Cancel::default())?.1 == Evidence::Marked {
                "\u{feff}"
            } else {
                ""
            };
            open.put(format!("{mark}{text}").as_bytes())?;
        }
        let ends_line = text.is_empty() || text.ends_with(['\n', '\r']);
        open.put(if ends_line { b"" } else { open.spelling.line_end }).map(drop)
    }
}

impl Session for TextSession {
    fn describe(&mut self, _table: &str) -> Result<Option<Table>> {
        Ok(match &self.open {
            Some(open) => Some(open.table.clone()),
            // A file that cannot be read as a table is still there, to be refused or replaced.
            None if self.keeps_file => {
                Some(self.existing(Depth::Head).map(|(_, f)| f.description.table).unwrap_or_default())
            }
            None => None,
        })
    }

    fn create(&mut self, table: &Table) -> Result<()> {
        let named: Options =
            named_delimiter(&self.endpoint).map(|delimiter| (DELIMITER.key, delimiter)).into_iter().collect();
        self.start_afresh(
            table.clone(),
            &preset::defaults(&self.endpoint.options).with(&named).with(&self.endpoint.options),
        )
    }

    fn drop_table(&mut self, _table: &str) -> Result<()> {
        (self.keeps_file, self.open) = (false, None);
        Ok(())
    }

    fn empty(&mut self, _table: &str) -> Result<()> {
        match self.open.take() {
            Some(open) if !self.keeps_file => self.create(&open.table),
            _ => self.start_after_existing(true),
        }
    }

    fn writer(&mut self, target: &Target) -> Result<Box<dyn Writer + '_>> {
        if self.open.is_none() {
            self.start_after_existing(false)?;
        }
        let open = self.open.as_mut().expect("the file was just opened");
        Ok(Box::new(TextWriter::new(open, target)))
    }

    fn stage(&mut self) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        self.staged = Some(open.sink.finish()?);
        Ok(())
    }

    fn staged_file(&self, _: &str) -> Option<std::path::PathBuf> {
        Some(self.staged.as_ref()?.staged()?.path().to_owned())
    }

    fn publish(self: Box<Self>) -> Result<()> {
        self.staged.map_or(Ok(()), Output::publish)
    }
}
