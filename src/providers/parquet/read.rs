use std::io::{BufReader, Seek, SeekFrom};

use bytes::Bytes;
use parquet::column::reader::ColumnReader;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};

use super::leaves::{Entries, Meaning};
use super::nested::{Assembly, Field};
use super::{BINARY_AS_TEXT, damaged};
use crate::catalog::TableEntry;
use crate::connect::{Deliver, Depth, Description, ReadSummary, Selection, Source};
use crate::data::{Batch, Cancel, Column, DataType, Origin, Problem, Result, Slot, Span, Typing, Value};
use crate::files::name_columns;
use crate::stream::{Input, InputReader};

struct Stored(Input);

impl Length for Stored {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Stored {
    type T = BufReader<InputReader>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let mut reader = self.0.raw();
        reader.seek(SeekFrom::Start(start))?;
        Ok(BufReader::with_capacity(1024, reader))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let bytes = self.0.bytes_at(start, length)?;
        if bytes.len() == length { Ok(bytes.into()) } else { Err(ParquetError::EOF("it is cut short".to_owned())) }
    }
}

pub struct ParquetSource {
    file: SerializedFileReader<Stored>,
    fields: Vec<Field>,
    name: String,
}

impl ParquetSource {
    pub fn open(input: Input, name: String) -> Result<Self> {
        let file = SerializedFileReader::new(Stored(input)).map_err(damaged)?;
        let schema = file.metadata().file_metadata().schema_descr();
        (schema.num_columns() <= Batch::MAX_COLUMNS).ok_or_else(Batch::too_wide)?;
        Ok(Self { fields: Field::all(schema.root_schema())?, file, name })
    }

    fn meanings(&self, selection: &Selection) -> Vec<Meaning> {
        let leaves = self.file.metadata().file_metadata().schema_descr().columns();
        leaves.iter().map(|leaf| Meaning::of(leaf, selection.options.flag(&BINARY_AS_TEXT))).collect()
    }

    fn rows(&self) -> u64 {
        self.file
            .metadata()
            .row_groups()
            .iter()
            .map(|group| group.num_rows().max(0) as u64)
            .fold(0, u64::saturating_add)
    }

    fn fill(
        &self,
        batch: &mut Batch,
        rows: usize,
        readers: &mut [ColumnReader],
        meanings: &[Meaning],
        leaves: &mut [Entries],
    ) -> Result<()> {
        for (column, field) in self.fields.iter().enumerate() {
            let at_fault = |problem: Problem| problem.in_column(&field.name);
            for leaf in field.leaves.clone() {
                leaves[leaf].read(&mut readers[leaf], meanings[leaf], rows, &mut batch.arena).map_err(at_fault)?;
            }
            let (first, cells) = (&mut leaves[field.leaves.start], &mut batch.columns[column]);
            if field.is_flat() && first.values.len() == rows {
                std::mem::swap(cells, &mut first.values);
            } else if field.is_flat() {
                let mut values = first.values.iter().copied();
                cells.extend(
                    first
                        .definitions
                        .iter()
                        .map(|level| if *level > 0 { values.next().unwrap_or_default() } else { Slot::Null }),
                );
            } else {
                let mut assembly =
                    Assembly { places: vec![(0, 0); field.leaves.end], leaves, arena: &batch.arena, text: Vec::new() };
                let end = |_| assembly.write(field).map(|()| assembly.text.len());
                let ends = (0..rows)
                    .map(end)
                    .collect::<Option<Vec<_>>>()
                    .ok_or_else(|| at_fault(damaged("its parts do not agree")))?;
                let text = String::from_utf8_lossy_owned(assembly.text);
                for (start, end) in [0].iter().chain(&ends).zip(&ends) {
                    batch.push(
                        column,
                        if &text[*start..*end] == "null" { Value::Null } else { Value::Text(&text[*start..*end]) },
                    );
                }
            }
            (batch.columns[column].len() == rows).ok_or_else(|| at_fault(damaged("its parts do not agree")))?;
        }
        Ok(())
    }
}

impl Source for ParquetSource {
    fn tables(&mut self) -> Result<Vec<TableEntry>> {
        Ok(vec![TableEntry::file(&self.name)])
    }

    fn describe(&mut self, selection: &Selection, _: Depth, _: &Cancel) -> Result<Description> {
        let (mut found, meanings) = (Description::default(), self.meanings(selection));
        let leaves = self.file.metadata().file_metadata().schema_descr().columns();
        name_columns(&mut found, &Vec::from_iter(self.fields.iter().map(|field| field.name.clone())), Typing::Declared);
        for (Column { data_type, not_null, .. }, field) in found.table.columns.iter_mut().zip(&self.fields) {
            let first = field.leaves.start;
            *data_type = if field.is_flat() { meanings[first].data_type(&leaves[first]) } else { DataType::TEXT };
            *not_null = field.definition == 0;
        }
        found.table.name.clone_from(&self.name);
        Ok(found)
    }

    fn count(&mut self, _: &Selection, _: &Cancel) -> Result<u64> {
        Ok(self.rows())
    }

    fn read(&mut self, selection: &Selection, cancel: &Cancel, deliver: Deliver) -> Result<ReadSummary> {
        let (meanings, width, first) =
            (self.meanings(selection), self.fields.len(), selection.restart.map_or(0, |origin| origin.position));
        let (mut leaves, mut batch) = (Vec::from_iter(meanings.iter().map(|_| Entries::default())), Batch::default());
        let (most_rows, all_rows, mut done, mut wanted) = (Batch::MAX_CELLS.div_ceil(width.max(1)), self.rows(), 0, 1);
        for number in (0..self.file.num_row_groups()).filter(|_| width > 0) {
            let group = self.file.get_row_group(number).map_err(damaged)?;
            let readers = (0..meanings.len()).map(|leaf| group.get_column_reader(leaf)).collect::<Result<Vec<_>, _>>();
            let (mut readers, end) = (readers.map_err(damaged)?, done + group.metadata().num_rows().max(0) as u64);
            while done < end {
                let rows = (if done < first { first.min(end) } else { end } - done).min(wanted as u64);
                batch.reset(width, "row");
                batch.origins.extend((done..done + rows).map(|position| Origin {
                    line: position + 1,
                    position,
                    text: Span::default(),
                }));
                cancel.check()?;
                self.fill(&mut batch, rows as usize, &mut readers, &meanings, &mut leaves)
                    .map_err(|problem| problem.at(format!("from {} on", batch.position_of(0))))?;
                // How large rows are shows only once they have been read.
                wanted = (Batch::MAX_BYTES * rows as usize / batch.bytes().max(1)).clamp(1, most_rows.min(wanted * 32));
                done += rows;
                batch.progress = Some(done as f64 / all_rows as f64);
                if done > first && deliver(&mut batch)?.is_break() {
                    return Ok(ReadSummary::default());
                }
            }
        }
        Ok(ReadSummary::default())
    }
}
