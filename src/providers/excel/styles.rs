//! The cell styles that written sheets use, added to the workbook's own.

use super::xml::{MAIN, Part};
use crate::data::{Decimal, Result};

/// Ids below this one are Excel's built-in formats.
const FIRST_CUSTOM_FORMAT: usize = 164;

/// Each is a style's index, as text.
pub struct Styles {
    pub header: String,
    pub date: String,
    /// Without and with milliseconds.
    pub time: [String; 2],
    pub date_time: [String; 2],
    /// By the number of decimals.
    pub number: Vec<String>,
}

impl Styles {
    pub fn add_to(part: &mut Part) -> Result<Self> {
        if part.find("numFmts")?.is_none() {
            let (root, _) = part.element("styleSheet")?;
            part.0.insert_str(root.content_start, &format!("<numFmts xmlns=\"{MAIN}\" count=\"0\"/>"));
        }
        let bold = part
            .intern("fonts", &format!("<font xmlns=\"{MAIN}\"><b/><sz val=\"11\"/><name val=\"Calibri\"/></font>"))?;
        let header = style(part, 0, bold)?;
        let mut formatted = |code: &str| {
            let format = number_format(part, code)?;
            style(part, format, 0)
        };
        let zeros =
            |decimals: u8| if decimals == 0 { "0".to_owned() } else { format!("0.{}", "0".repeat(decimals.into())) };
        Ok(Self {
            header,
            date: formatted("yyyy-mm-dd")?,
            time: [formatted("hh:mm:ss")?, formatted("hh:mm:ss.000")?],
            date_time: [formatted("yyyy-mm-dd hh:mm:ss")?, formatted("yyyy-mm-dd hh:mm:ss.000")?],
            number: (0..=Decimal::FLOAT_DIGITS).map(|decimals| formatted(&zeros(decimals))).collect::<Result<_>>()?,
        })
    }
}

fn number_format(part: &mut Part, code: &str) -> Result<usize> {
    let formats = part.children("numFmts")?;
    let id = |format: &super::xml::Element| format.attribute("numFmtId").parse::<usize>().ok();
    if let Some(known) = formats.iter().find(|format| format.attribute("formatCode") == code).and_then(id) {
        return Ok(known);
    }
    let next = formats.iter().filter_map(id).map(|id| id + 1).fold(FIRST_CUSTOM_FORMAT, usize::max);
    part.intern("numFmts", &format!("<numFmt xmlns=\"{MAIN}\" numFmtId=\"{next}\" formatCode=\"{code}\"/>"))?;
    Ok(next)
}

fn style(part: &mut Part, format: usize, font: usize) -> Result<String> {
    let ids = format!("numFmtId=\"{format}\" fontId=\"{font}\" fillId=\"0\" borderId=\"0\" xfId=\"0\"");
    let markup = format!("<xf xmlns=\"{MAIN}\" {ids} applyNumberFormat=\"1\" applyFont=\"1\"/>");
    Ok(part.intern("cellXfs", &markup)?.to_string())
}
