//! The parts of an xlsx file that list its sheets. A new workbook starts as an empty one, so that adding a sheet to a
//! new and to an existing workbook is the same work.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Seek, Write};

use quick_xml::escape::escape;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::xml::{DECLARATION, Element, MAIN, Part, damaged};
use crate::data::{Kind, Result, names};
use crate::stream::{Input, InputReader};

const TYPES: &str = "[Content_Types].xml";
const BOOK: &str = "xl/workbook.xml";
const LINKS: &str = "xl/_rels/workbook.xml.rels";
const STYLES: &str = "xl/styles.xml";
const CALCULATION_ORDER: &str = "xl/calcChain.xml";

const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";

pub struct Parts {
    existing: Option<ZipArchive<BufReader<InputReader>>>,
    types: Part,
    book: Part,
    links: Part,
    pub styles: Part,
    /// Entries of the existing file that are not copied, and those of new sheets.
    superseded: Vec<String>,
    /// The entry of each sheet that was there, by its name in lower case, since Excel ignores case.
    sheets: HashMap<String, String>,
    /// The names and ids of new sheets.
    added: Vec<(String, String)>,
    pub is_1904: bool,
}

fn links(kind: &str, target: &str) -> String {
    let link = format!("<Relationship Id=\"rId1\" Type=\"{RELATIONSHIPS}/{kind}\" Target=\"{target}\"/>");
    format!("{DECLARATION}<Relationships xmlns=\"{PACKAGE}/relationships\">{link}</Relationships>")
}

fn entries_of_sheets(book: &Part, links: &Part) -> Result<HashMap<String, String>> {
    let links = links.children("Relationships")?;
    let targets: HashMap<&str, &str> =
        links.iter().map(|link| (link.attribute("Id"), link.attribute("Target"))).collect();
    let entry = |sheet: &Element| {
        let name = sheet.attribute("name");
        let target =
            targets.get(sheet.attribute("id")).ok_or_else(|| damaged(format!("its sheet {name} is missing")))?;
        Ok((name.to_lowercase(), target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), str::to_owned)))
    };
    book.children("sheets")?.iter().map(entry).collect()
}

impl Parts {
    pub fn empty() -> Self {
        let types = format!(
            "{DECLARATION}<Types xmlns=\"{PACKAGE}/content-types\">\
             <Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>\
             <Default Extension=\"xml\" ContentType=\"application/xml\"/>\
             <Override PartName=\"/{BOOK}\" ContentType=\"{CONTENT}.sheet.main+xml\"/>\
             <Override PartName=\"/{STYLES}\" ContentType=\"{CONTENT}.styles+xml\"/></Types>"
        );
        let styles = format!(
            "{DECLARATION}<styleSheet xmlns=\"{MAIN}\">\
             <fonts count=\"1\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>\
             <fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>\
             <fill><patternFill patternType=\"gray125\"/></fill></fills>\
             <borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>\
             <cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/></cellStyleXfs>\
             <cellXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\" xfId=\"0\"/></cellXfs>\
             <cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>"
        );
        let book = format!(
            "{DECLARATION}<workbook xmlns=\"{MAIN}\"><bookViews><workbookView/></bookViews><sheets/></workbook>"
        );
        let links = Part(links("styles", "styles.xml"));
        Self {
            existing: None,
            types: Part(types),
            book: Part(book),
            links,
            styles: Part(styles),
            superseded: Vec::new(),
            sheets: HashMap::new(),
            added: Vec::new(),
            is_1904: false,
        }
    }

    pub fn of(input: &Input) -> Result<Self> {
        let mut archive = super::workbook::open_archive(input).map_err(|problem| {
            if problem.fix.is_some() { problem.as_kind(Kind::Destination) } else { damaged("it is not an xlsx file") }
        })?;
        let mut part = |name: &str| {
            let mut text = String::new();
            archive
                .by_name(name)
                .map_err(|_| damaged(format!("it has no {name}")))?
                .read_to_string(&mut text)
                .map_err(damaged)?;
            Ok(Part(text.trim_start_matches('\u{feff}').to_owned()))
        };
        let (types, book, links, styles): (Result<Part>, _, _, _) =
            (part(TYPES), part(BOOK)?, part(LINKS)?, part(STYLES)?);
        if !book.0.contains(MAIN) {
            return Err(damaged("it is in the Strict Open XML format"));
        }
        let is_1904 =
            book.find("workbookPr")?.is_some_and(|(found, _)| matches!(found.attribute("date1904"), "1" | "true"));
        let sheets = entries_of_sheets(&book, &links)?;
        Ok(Self {
            existing: Some(archive),
            types: types?,
            book,
            links,
            styles,
            superseded: Vec::new(),
            sheets,
            added: Vec::new(),
            is_1904,
        })
    }

    pub fn had_sheet(&self, name: &str) -> bool {
        self.sheets.contains_key(&name.to_lowercase())
    }

    /// The XML of a sheet that was there.
    pub fn read_sheet(&mut self, name: &str) -> Result<impl BufRead> {
        let found = self.existing.as_mut().zip(self.sheets.get(&name.to_lowercase()));
        let (archive, entry) = found.ok_or_else(|| damaged(format!("it has no sheet {name}")))?;
        archive.by_name(entry).map(BufReader::new).map_err(damaged)
    }

    /// The entry to write a sheet to. A sheet that is there keeps its place, so formulas that name it still work. Its
    /// links to pictures, comments and the like go unless it is `continued`.
    pub fn claim(&mut self, name: &str, continued: bool) -> String {
        let entry = match self.sheets.get(&name.to_lowercase()).cloned() {
            Some(entry) => {
                let (folder, file) = entry.rsplit_once('/').unwrap_or(("", &entry));
                self.superseded.push(CALCULATION_ORDER.to_owned());
                self.superseded.extend((!continued).then(|| format!("{folder}/_rels/{file}.rels")));
                entry
            }
            None => {
                let is_taken = |id: &str| {
                    self.links.0.contains(&format!("{id}.xml")) || self.links.0.contains(&format!("\"{id}\""))
                };
                let id = names::unused(&format!("sheet{}", self.sheets.len() + self.added.len() + 1), is_taken);
                self.added.push((name.to_owned(), id.clone()));
                format!("xl/worksheets/{id}.xml")
            }
        };
        self.superseded.push(entry.clone());
        entry
    }

    /// Formulas on other sheets hold results computed from the rows that are going.
    fn recalculate_on_opening(&mut self) -> Result<()> {
        self.types.remove("Types", |known| known.attribute("PartName").ends_with(CALCULATION_ORDER))?;
        self.links.remove("Relationships", |link| link.attribute("Type").ends_with("/calcChain"))?;
        if let Some((settings, _)) =
            self.book.find("calcPr")?.filter(|(found, _)| found.attribute("fullCalcOnLoad").is_empty())
        {
            let end = self.book.0[..settings.content_start].trim_end_matches(['/', '>']).len();
            self.book.0.insert_str(end, " fullCalcOnLoad=\"1\"");
        }
        Ok(())
    }

    /// Enters the claimed sheets in the parts that list them.
    pub fn list_sheets(&mut self) -> Result<()> {
        if self.superseded.iter().any(|entry| entry == CALCULATION_ORDER) {
            self.recalculate_on_opening()?;
        }
        let last = self
            .book
            .children("sheets")?
            .iter()
            .filter_map(|sheet| sheet.attribute("sheetId").parse().ok())
            .max()
            .unwrap_or(0_u32);
        let spaces = format!("xmlns=\"{MAIN}\" xmlns:r=\"{RELATIONSHIPS}\"");
        let (mut sheets, mut links, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for ((name, id), number) in self.added.iter().zip(last + 1..) {
            sheets.push(format!("<sheet {spaces} name=\"{}\" sheetId=\"{number}\" r:id=\"{id}\"/>", escape(name)));
            links.push(format!(
                "<Relationship Id=\"{id}\" Type=\"{RELATIONSHIPS}/worksheet\" Target=\"worksheets/{id}.xml\"/>"
            ));
            types.push(format!(
                "<Override PartName=\"/xl/worksheets/{id}.xml\" ContentType=\"{CONTENT}.worksheet+xml\"/>"
            ));
        }
        self.book.append("sheets", &sheets)?;
        self.links.append("Relationships", &links)?;
        self.types.append("Types", &types)
    }

    /// Writes everything but the claimed sheets. What was not touched is copied byte for byte.
    pub fn write(&mut self, zip: &mut ZipWriter<impl Write + Seek>) -> zip::result::ZipResult<()> {
        let root = Part(links("officeDocument", BOOK));
        let mut edited = vec![(TYPES, &self.types), (BOOK, &self.book), (LINKS, &self.links), (STYLES, &self.styles)];
        edited.extend(self.existing.is_none().then_some(("_rels/.rels", &root)));
        for (name, part) in &edited {
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(part.0.as_bytes())?;
        }
        let Some(archive) = &mut self.existing else { return Ok(()) };
        let replaced = edited.iter().map(|(name, _)| *name).chain(self.superseded.iter().map(String::as_str));
        let replaced: Vec<usize> = replaced.filter_map(|name| archive.index_for_name(name)).collect();
        (0..archive.len())
            .filter(|index| !replaced.contains(index))
            .try_for_each(|index| zip.raw_copy_file(archive.by_index_raw(index)?))
    }
}
