//! Enough of SQL's lexical rules to tell names and `?` marks from text and comments.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexicon {
    /// `$tag$…$tag$` and `E'\n'` are text.
    DollarQuotes,
    /// `[name]` is a name.
    Brackets,
    /// `` `name` `` is a name, `"…"` is text, a backslash escapes, `#` starts a comment, and comments do not nest.
    Backticks,
    /// Both `[name]` and `` `name` `` are names, and comments do not nest.
    AnyQuotes,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token<'a> {
    Word(&'a str),
    Quoted(String),
    Text,
    Symbol(char),
}

impl Token<'_> {
    pub fn is(&self, keywords: &[&str]) -> bool {
        matches!(self, Self::Word(word) if keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)))
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Word(name) => Some(name),
            Self::Quoted(name) => Some(name),
            _ => None,
        }
    }
}

pub type Placed<'a> = (Token<'a>, Range<usize>);

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '@')
}

impl Lexicon {
    pub fn tokens(self, sql: &str) -> Vec<Placed<'_>> {
        let (mut tokens, mut at) = (Vec::<Placed>::new(), 0);
        while let Some(first) = sql[at..].chars().next() {
            let rest = &sql[at..];
            let follows_e = tokens.last().is_some_and(|(token, place)| token.is(&["e"]) && place.end == at);
            let name = |closer: char| {
                let length = quoted_length(rest, closer, false);
                let inside = rest[1..length].strip_suffix(closer).unwrap_or_default();
                (Some(Token::Quoted(inside.replace(&format!("{closer}{closer}"), &closer.to_string()))), length)
            };
            let (token, length) = match (self, first) {
                _ if first.is_whitespace() => (None, first.len_utf8()),
                _ if self.starts_remark(rest) => (None, rest.find('\n').unwrap_or(rest.len())),
                _ if rest.starts_with("/*") => (None, self.comment_length(rest)),
                (Self::Backticks, '\'' | '"') => (Some(Token::Text), quoted_length(rest, first, true)),
                (_, '\'') => (Some(Token::Text), quoted_length(rest, first, self == Self::DollarQuotes && follows_e)),
                (Self::Backticks | Self::AnyQuotes, '`') | (_, '"') => name(first),
                (Self::Brackets | Self::AnyQuotes, '[') => name(']'),
                (Self::DollarQuotes, '$') if let Some(length) = dollar_quoted_length(rest) => {
                    (Some(Token::Text), length)
                }
                _ if is_word(first) => {
                    let length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
                    (Some(Token::Word(&rest[..length])), length)
                }
                _ => (Some(Token::Symbol(first)), first.len_utf8()),
            };
            tokens.extend(token.map(|token| (token, at..at + length)));
            at += length;
        }
        tokens
    }

    fn starts_remark(self, text: &str) -> bool {
        match (self, text.strip_prefix("--")) {
            (Self::Backticks, dashed) => {
                text.starts_with('#') || dashed.is_some_and(|rest| rest.starts_with(char::is_whitespace))
            }
            (_, dashed) => dashed.is_some(),
        }
    }

    fn comment_length(self, text: &str) -> usize {
        let (bytes, mut depth, mut at) = (text.as_bytes(), 1, 2);
        while depth > 0 && at < bytes.len() {
            (depth, at) = match &bytes[at..] {
                [b'*', b'/', ..] => (depth - 1, at + 2),
                [b'/', b'*', ..] if matches!(self, Self::DollarQuotes | Self::Brackets) => (depth + 1, at + 2),
                _ => (depth, at + 1),
            };
        }
        at
    }

    /// The statements of a script, without their semicolons and the comments around them.
    pub fn statements(self, sql: &str) -> Vec<&str> {
        let text = |tokens: &[Placed]| Some(&sql[tokens.first()?.1.start..tokens.last()?.1.end]);
        self.tokens(sql).split(|(token, _)| *token == Token::Symbol(';')).filter_map(text).collect()
    }

    /// Whether it is one statement, which starts as a query does.
    pub fn is_one_query(self, sql: &str) -> bool {
        let starts_well =
            |(token, _): &Placed| token.is(&["select", "with", "values", "table"]) || *token == Token::Symbol('(');
        self.statements(sql).len() == 1 && self.tokens(sql).first().is_some_and(starts_well)
    }

    /// A query with an ORDER BY `clause`, unless it has one of its own.
    pub fn ordered(self, query: &str, clause: &str) -> String {
        let (mut depth, mut end) = (0, query.len());
        for (token, place) in self.tokens(query).into_iter().filter(|_| !clause.is_empty()) {
            depth += i32::from(token == Token::Symbol('(')) - i32::from(token == Token::Symbol(')'));
            if depth == 0 && token.is(&["order"]) {
                return query.to_owned();
            } else if depth == 0 && (token.is(&["limit", "option"]) || token == Token::Symbol(';')) {
                end = end.min(place.start);
            }
        }
        if clause.is_empty() { query.to_owned() } else { format!("{}\n{clause} {}", &query[..end], &query[end..]) }
    }

    /// The SQL with each `?` as `mark` spells it, counting from 1, and how many there are.
    pub fn number_marks(self, sql: &str, mark: impl Fn(usize) -> String) -> (String, usize) {
        let marks = self.tokens(sql).into_iter().filter(|(token, _)| *token == Token::Symbol('?'));
        let changes: Vec<_> = marks.zip(1..).map(|((_, place), number)| (place, mark(number))).collect();
        (replaced(sql, &changes), changes.len())
    }
}

/// `changes` are in the order of the text.
pub fn replaced(sql: &str, changes: &[(Range<usize>, String)]) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for (place, new) in changes {
        out += &sql[done..place.start];
        out += new;
        done = place.end;
    }
    out + &sql[done..]
}

fn quoted_length(text: &str, closer: char, backslashes: bool) -> usize {
    let mut chars = text.char_indices().skip(1).peekable();
    while let Some((at, c)) = chars.next() {
        if c == '\\' && backslashes {
            chars.next();
        } else if c == closer && chars.next_if(|(_, next)| *next == closer).is_none() {
            return at + 1;
        }
    }
    text.len()
}

fn dollar_quoted_length(text: &str) -> Option<usize> {
    let tag = &text[..text[1..].find('$')? + 2];
    let is_tag = tag.chars().all(is_word) && !tag[1..].starts_with(|c: char| c.is_ascii_digit());
    is_tag.then(|| text[tag.len()..].find(tag).map_or(text.len(), |end| end + 2 * tag.len()))
}
