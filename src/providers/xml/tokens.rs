//! A document as the few things that a table is made of. Nothing outside it is ever fetched.

use std::collections::HashMap;

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::names;
use crate::data::{Cancel, Problem, Result};
use crate::stream::{Charset, Input, TextReader};

const DEEPEST: usize = 64;
const INSTANCE_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// Elements that stand for whatever their `name` says, as in the dumps of MySQL and phpMyAdmin.
const STAND_INS: [&str; 5] = ["field", "column", "col", "table", "table_data"];

pub enum Token<'a> {
    Open(&'a str),
    Attribute(&'a str, &'a str),
    Nil,
    Text(&'a str),
    Close,
}

/// By the names of an element and of one in it, the type that an inline schema gives the latter.
pub type Types = HashMap<(String, String), String>;

fn malformed(what: impl std::fmt::Display) -> Problem {
    Problem::source(format!("this is not well-formed XML: {what}"))
        .fix("Correct it there. In text, & and < are written &amp; and &lt;.")
}

/// The library's own words say only which kind of fault it is.
fn refused(error: quick_xml::Error) -> Problem {
    malformed(std::error::Error::source(&error).unwrap_or(&error))
}

pub fn second_root() -> Problem {
    malformed("it has a second root element")
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}

#[derive(Default)]
struct Walk {
    depth: usize,
    has_root: bool,
    /// The depth outside all of its own elements.
    floor: usize,
    /// Inside a schema, for each open element the name of the nearest one that it declares.
    schema: Vec<String>,
    types: Types,
    instance_prefix: Option<String>,
}

type Visit<'a> = &'a mut dyn FnMut(Token, &mut TextReader) -> Result<bool>;

impl Walk {
    fn open(&mut self, element: &BytesStart, text: &mut TextReader, visit: Visit) -> Result<bool> {
        let (name, has_attributes) = (element.name().into_inner(), !element.attributes_raw().is_empty());
        let local = element.local_name().into_inner();
        let is_schema = self.depth == 1
            && local.eq_ignore_ascii_case("schema")
            && (name != local || attribute(element, "xmlns").is_some());
        if is_schema || !self.schema.is_empty() {
            let outer = self.schema.last().cloned().unwrap_or_default();
            let own = attribute(element, "name").filter(|_| local == "element").map(|name| names::decode(&name));
            self.types.extend(
                own.clone()
                    .zip(attribute(element, "type"))
                    .map(|(own, kind)| ((outer.clone(), own), names::decode(&kind))),
            );
            self.schema.push(own.unwrap_or(outer));
            return Ok(true);
        } else if self.depth == DEEPEST {
            return Err(Problem::source(format!("its elements are nested deeper than the limit of {DEEPEST}")));
        } else if self.depth == 0 && std::mem::replace(&mut self.has_root, true) {
            return Err(second_root());
        }
        self.depth += 1;
        let stands_for = (has_attributes && STAND_INS.contains(&name)).then(|| attribute(element, "name")).flatten();
        let stands_for = stands_for.filter(|name| !name.is_empty()).map(|name| names::encode(&name));
        visit(Token::Open(stands_for.as_deref().unwrap_or(name)), text)?;
        for found in element.attributes().take(if has_attributes { usize::MAX } else { 0 }) {
            let found = found.map_err(malformed)?;
            let (key, value) =
                (found.key.into_inner(), found.normalized_value(XmlVersion::Implicit1_0).map_err(refused)?);
            match key.split_once(':') {
                Some(("xmlns", prefix)) if value == INSTANCE_NAMESPACE => {
                    self.instance_prefix = Some(prefix.to_owned())
                }
                Some((prefix, own)) if prefix == "xsi" || Some(prefix) == self.instance_prefix.as_deref() => {
                    if own == "nil" && matches!(&*value, "true" | "1") {
                        visit(Token::Nil, text)?;
                    }
                }
                Some(("xmlns", _) | ("xml", "space")) => {}
                None if key == "xmlns" || (key == "name" && stands_for.is_some()) => {}
                _ => drop(visit(Token::Attribute(key, &value), text)?),
            }
        }
        Ok(true)
    }

    fn take(&mut self, event: Event, text: &mut TextReader, visit: Visit) -> Result<bool> {
        let mut buffer = [0; 4];
        let content = match &event {
            Event::Start(element) => return self.open(element, text, visit),
            Event::End(_) if self.schema.pop().is_some() => return Ok(true),
            Event::End(_) => {
                self.depth -= 1;
                return visit(Token::Close, text);
            }
            Event::Eof if self.depth > self.floor || !self.has_root => {
                return Err(malformed("it ends before its root element does"));
            }
            Event::Eof => return Ok(false),
            Event::Text(content) => content.xml10_content(),
            Event::CData(content) => content.xml10_content(),
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(refused)? {
                Some(c) => (&*c.encode_utf8(&mut buffer)).into(),
                None => resolve_predefined_entity(name).map(Into::into).ok_or_else(|| {
                    Problem::source(format!("it has the entity &{};, and only those of XML itself are read", &**name))
                        .fix("Put the text itself in its place.")
                })?,
            },
            _ => return Ok(true),
        };
        match self.depth {
            depth if depth == self.floor && !content.trim_ascii().is_empty() => {
                Err(malformed("there is text outside its root element"))
            }
            _ if self.depth == 0 || !self.schema.is_empty() => Ok(true),
            _ => visit(Token::Text(&content), text),
        }
    }
}

/// Goes through the document until `visit` says false to the end of an element. A fragment, as SQL Server's FOR XML
/// gives, has no root, and is given one.
pub fn walk(input: &Input, charset: Charset, is_fragment: bool, cancel: &Cancel, visit: Visit) -> Result<Types> {
    let (mut reader, mut buffer, mut walk) =
        (Reader::from_reader(TextReader::new(input, charset, cancel)), Vec::new(), Walk::default());
    reader.config_mut().expand_empty_elements = true;
    if is_fragment {
        (walk.depth, walk.floor, walk.has_root) = (1, 1, true);
        visit(Token::Open("dataset"), reader.get_mut())?;
    }
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer).map_err(|error| reader.get_mut().blame(refused(error)))?;
        match walk.take(event, reader.get_mut(), visit) {
            Ok(true) => {}
            Ok(false) => return Ok(walk.types),
            Err(problem) if problem.position.is_some() || problem.kind != crate::data::Kind::Source => {
                return Err(problem);
            }
            Err(problem) => return Err(reader.get_mut().blame(problem)),
        }
    }
}
