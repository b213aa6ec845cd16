//! Puts lists, maps and groups together again from their leaves' levels, as JSON.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;

use super::leaves::Entries;
use crate::data::{Arena, Problem, Result, json};

const DEEPEST: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Leaf,
    Object,
    /// It only holds its one child, as a list does its repeated group and that the element.
    Wrapper,
    /// A map's key and value.
    Entry,
}

pub struct Field {
    pub name: String,
    kind: Kind,
    repeats: bool,
    /// The levels at which it is there, and at which it repeats.
    pub definition: i16,
    repetition: i16,
    pub leaves: Range<usize>,
    children: Vec<Self>,
}

impl Field {
    pub fn all(root: &Type) -> Result<Vec<Self>> {
        Self::children(root, [0, 0], &mut 0, 0)
    }

    fn children(
        parent: &Type,
        [definition, repetition]: [i16; 2],
        leaves: &mut usize,
        depth: usize,
    ) -> Result<Vec<Self>> {
        (depth <= DEEPEST)
            .ok_or_else(|| Problem::source(format!("its columns are nested deeper than the limit of {DEEPEST}")))?;
        let of_parent = parent.get_basic_info().converted_type();
        let field = |own: &Type| {
            let (how, first) = (own.get_basic_info().repetition(), *leaves);
            let repeats = how == Repetition::REPEATED;
            let levels = [definition + i16::from(how != Repetition::REQUIRED), repetition + i16::from(repeats)];
            let children = if own.is_group() { Self::children(own, levels, leaves, depth + 1)? } else { Vec::new() };
            *leaves += usize::from(own.is_primitive());
            // By the format's rules for older lists, a group of such a name is the element itself.
            let is_element = own.name() == "array" || own.name() == format!("{}_tuple", parent.name());
            let kind = match (of_parent, own.get_basic_info().converted_type(), &children[..]) {
                _ if own.is_primitive() => Kind::Leaf,
                (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, _, [key, _]) if repeats && key.is_flat() => {
                    Kind::Entry
                }
                (_, ConvertedType::LIST | ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [only])
                    if only.repeats =>
                {
                    Kind::Wrapper
                }
                (ConvertedType::LIST, _, [_]) if repeats && !is_element => Kind::Wrapper,
                _ => Kind::Object,
            };
            Ok(Self {
                name: own.name().to_owned(),
                kind,
                repeats,
                definition: levels[0],
                repetition: levels[1],
                leaves: first..*leaves,
                children,
            })
        };
        let mut fields = parent.get_fields().iter().map(|own| &**own).map(field).collect::<Result<Vec<_>>>()?;
        fields.retain(|field| !field.leaves.is_empty());
        Ok(fields)
    }

    pub fn is_flat(&self) -> bool {
        self.kind == Kind::Leaf && !self.repeats
    }
}

pub struct Assembly<'a> {
    pub leaves: &'a [Entries],
    pub arena: &'a Arena,
    /// By leaf, the next entry and the next value.
    pub places: Vec<(usize, usize)>,
    pub text: Vec<u8>,
}

impl Assembly<'_> {
    /// Nothing if the leaves do not agree with each other.
    pub fn write(&mut self, field: &Field) -> Option<()> {
        let (first, [opening, closing]) = (field.leaves.start, if field.kind == Kind::Entry { *b"{}" } else { *b"[]" });
        let leaf = &self.leaves[first];
        if field.definition > 0 && *leaf.definitions.get(self.places[first].0)? < field.definition {
            self.places[field.leaves.clone()].iter_mut().for_each(|(entry, _)| *entry += 1);
            match field.repeats {
                true => self.text.extend([opening, closing]),
                false => self.text.extend(b"null"),
            }
            return Some(());
        } else if !field.repeats {
            return self.content(field);
        }
        self.text.push(opening);
        self.content(field)?;
        while leaf.repetitions.get(self.places[first].0) == Some(&field.repetition) {
            self.text.push(b',');
            self.content(field)?;
        }
        self.text.push(closing);
        Some(())
    }

    fn content(&mut self, field: &Field) -> Option<()> {
        match field.kind {
            Kind::Leaf => {
                let (entry, value) = &mut self.places[field.leaves.start];
                json::write(self.arena.get(self.leaves[field.leaves.start].values.get(*value)?), &mut self.text);
                (*entry, *value) = (*entry + 1, *value + 1);
            }
            Kind::Wrapper => self.write(&field.children[0])?,
            Kind::Entry => {
                let start = self.text.len();
                self.write(&field.children[0])?;
                if self.text[start] != b'"' {
                    self.text.insert(start, b'"');
                    self.text.push(b'"');
                }
                self.text.push(b':');
                self.write(&field.children[1])?;
            }
            Kind::Object => {
                for (at, child) in field.children.iter().enumerate() {
                    self.text.push(if at == 0 { b'{' } else { b',' });
                    json::quote(&child.name, &mut self.text);
                    self.text.push(b':');
                    self.write(child)?;
                }
                self.text.push(b'}');
            }
        }
        Some(())
    }
}
