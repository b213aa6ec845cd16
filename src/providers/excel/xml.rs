//! Small edits to a workbook's XML parts that leave the rest of each part as it is.

use std::ops::Range;

use quick_xml::events::{BytesStart, Event};

use crate::data::{Problem, Result};

pub const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
pub const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n";

pub struct Element {
    pub whole: Range<usize>,
    /// Where the start tag ends.
    pub content_start: usize,
    tag: String,
    attributes: Vec<(String, String)>,
}

impl Element {
    fn new(start: &BytesStart, whole: Range<usize>) -> Self {
        let attribute = |found: quick_xml::events::attributes::Attribute| {
            let value = quick_xml::escape::unescape(&found.value).map_or_else(|_| found.value.to_string(), Into::into);
            (found.key.local_name().as_ref().to_owned(), value)
        };
        let attributes = start.attributes().flatten().map(attribute).collect();
        Self { content_start: whole.end, whole, tag: start.name().as_ref().to_owned(), attributes }
    }

    /// By its name without a prefix.
    pub fn attribute(&self, name: &str) -> &str {
        self.attributes.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }
}

pub struct Part(pub String);

impl Part {
    /// The first element of this name, and its children.
    pub fn find(&self, name: &str) -> Result<Option<(Element, Vec<Element>)>> {
        let mut reader = quick_xml::Reader::from_str(&self.0);
        // The end of a sheet is searched without its start.
        reader.config_mut().allow_unmatched_ends = true;
        let (mut parent, mut children) = (None::<Element>, Vec::new());
        loop {
            let at = reader.buffer_position() as usize;
            let event = reader.read_event().map_err(damaged)?;
            let span = at..reader.buffer_position() as usize;
            match (&event, &mut parent) {
                (Event::Eof, _) => return Ok(None),
                (Event::Empty(start), None) if start.local_name().as_ref() == name => {
                    return Ok(Some((Element::new(start, span), children)));
                }
                (Event::Start(start), None) if start.local_name().as_ref() == name => {
                    parent = Some(Element::new(start, span))
                }
                (Event::Empty(start), Some(_)) => children.push(Element::new(start, span)),
                (Event::Start(start), Some(_)) => {
                    let mut child = Element::new(start, span);
                    reader.read_to_end(start.name()).map_err(damaged)?;
                    child.whole.end = reader.buffer_position() as usize;
                    children.push(child);
                }
                (Event::End(_), Some(found)) => {
                    found.whole.end = span.end;
                    return Ok(parent.map(|parent| (parent, children)));
                }
                _ => {}
            }
        }
    }

    pub fn element(&self, name: &str) -> Result<(Element, Vec<Element>)> {
        self.find(name)?.ok_or_else(|| damaged(format!("it has no {name} element")))
    }

    pub fn children(&self, parent: &str) -> Result<Vec<Element>> {
        Ok(self.element(parent)?.1)
    }

    /// The position of `markup` among the children of `parent`. It is added as the last if it is not there yet.
    pub fn intern(&mut self, parent: &str, markup: &str) -> Result<usize> {
        let children = self.children(parent)?;
        match children.iter().position(|child| self.0[child.whole.clone()] == *markup) {
            Some(known) => Ok(known),
            None => self.append(parent, &[markup.to_owned()]).map(|()| children.len()),
        }
    }

    pub fn append(&mut self, parent: &str, added: &[String]) -> Result<()> {
        let ((parent, children), markup) = (self.element(parent)?, added.concat());
        let start_tag = self.0[parent.whole.start..parent.content_start].trim_end_matches(['/', '>']);
        let counted = |count: &str| format!(" count=\"{count}\"");
        let start_tag = start_tag
            .replace(&counted(parent.attribute("count")), &counted(&(children.len() + added.len()).to_string()));
        let content =
            &self.0[parent.content_start..children.last().map_or(parent.content_start, |last| last.whole.end)];
        let rewritten = format!("{start_tag}>{content}{markup}</{}>", parent.tag);
        self.0.replace_range(parent.whole, &rewritten);
        Ok(())
    }

    pub fn remove(&mut self, parent: &str, unwanted: impl Fn(&Element) -> bool) -> Result<()> {
        for child in self.children(parent)?.into_iter().rev().filter(unwanted) {
            self.0.replace_range(child.whole, "");
        }
        Ok(())
    }
}

pub fn damaged(reason: impl std::fmt::Display) -> Problem {
    Problem::destination(format!("the workbook that is there cannot be added to: {reason}"))
        .fix("Write to another file, or move this one away.")
}
