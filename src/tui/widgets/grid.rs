//! Rows and columns that scroll both ways, with an inspector for the cell under the cursor.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::{Cursor, Scroll};
use crate::data::{Numbering, Value, show};
use crate::plan::Glance;
use crate::tui::keys::{self, Action, Binding, Input, Motion};
use crate::tui::theme;

const WIDEST: usize = 28;
/// Widths follow the rows of one stretch, so that they do not jump at every line of scrolling.
const STRETCH: usize = 100;
const SIDE_BY_SIDE_FROM: u16 = 140;
const LONGEST_INSPECTED: usize = 20_000;

#[derive(Default)]
pub struct Grid {
    rows: Cursor,
    column: usize,
    first_column: usize,
    inspector: Option<Scroll>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Landed,
    Source,
}

fn cell(glance: &Glance, side: Side, row: usize, column: usize) -> (String, Style) {
    let value =
        if side == Side::Source { glance.source_value(row, column) } else { Some(glance.rows.get(row, column)) };
    match value {
        None => (String::new(), theme::FAINT),
        Some(value) if side == Side::Landed && glance.problem_at(row, column).is_some() => {
            (format!("✗ {}", value.brief()), theme::DANGER)
        }
        Some(value @ (Value::Null | Value::Text(""))) => (value.brief(), theme::FAINT.italic()),
        Some(value) => (value.brief(), theme::PLAIN),
    }
}

impl Grid {
    pub fn row(&self) -> usize {
        self.rows.at
    }

    pub fn shift(&mut self, motion: Motion, glance: &Glance) {
        match motion {
            Motion::Left => self.column = self.column.saturating_sub(1),
            Motion::Right => self.column = (self.column + 1).min(glance.columns.len().saturating_sub(1)),
            _ => self.rows.shift(motion, glance.rows.rows()),
        }
    }

    pub fn inspect(&mut self) {
        self.inspector = Some(Scroll::default());
    }

    /// While the inspector is open it scrolls, and any other key closes it.
    pub fn capture(&mut self, input: &Input) -> bool {
        let Some(scroll) = &mut self.inspector else { return false };
        match Binding::find(&[keys::MOVE], input) {
            Some(Action::Move(motion)) => scroll.shift(motion),
            _ => self.inspector = None,
        }
        true
    }

    /// The columns that fit, from the first shown, with their widths.
    fn layout(&mut self, glance: &Glance, sides: &[Side], room: usize) -> Vec<(usize, usize)> {
        let start = self.rows.at / STRETCH * STRETCH;
        let rows = start.saturating_sub(STRETCH / 4)..glance.rows.rows().min(start + STRETCH + STRETCH / 4);
        // A table of few columns may have wide ones.
        let widest = WIDEST.max((room / glance.columns.len().max(1)).saturating_sub(2));
        let width = |at: usize| {
            let column = &glance.columns[at];
            let cells = sides.iter().flat_map(|side| {
                rows.clone().map(move |row| show::clip(&cell(glance, *side, row, at).0, widest).width())
            });
            cells.chain([column.name.width(), column.type_label.width()]).max().unwrap_or(0).clamp(1, widest)
        };
        self.column = self.column.min(glance.columns.len().saturating_sub(1));
        let mut used = 0;
        let fitting = (self.first_column.min(self.column)..=self.column).rev().take_while(|at| {
            used += width(*at) + 2;
            used <= room + 2
        });
        self.first_column = fitting.last().unwrap_or(self.column);
        let mut left = room;
        let place = |at: usize| {
            let shown = (left >= 4).then(|| width(at).min(left))?;
            left = left.saturating_sub(shown + 2);
            Some((at, shown))
        };
        (self.first_column..glance.columns.len()).map_while(place).collect()
    }

    fn draw_side(
        &mut self,
        glance: &Glance,
        side: Side,
        layout: &[(usize, usize)],
        has_cursor: bool,
        frame: &mut Frame,
        area: Rect,
    ) {
        let gutter = Self::gutter(glance);
        let row_of = |first: String, cell: &dyn Fn(usize) -> (String, Style)| {
            let cells = layout.iter().flat_map(|(at, width)| {
                let (text, style) = cell(*at);
                [Span::raw("  "), Span::styled(show::pad(&text, *width, glance.columns[*at].is_number), style)]
            });
            Line::from_iter([Span::styled(show::pad(&first, gutter, true), theme::FAINT)].into_iter().chain(cells))
        };
        let name = |at: usize| match side {
            Side::Landed => glance.columns[at].name.clone(),
            Side::Source => {
                glance.columns[at].source.as_ref().map_or("(constant)".to_owned(), |(_, name)| name.clone())
            }
        };
        let more = |shown: bool, arrow: &str| if shown { arrow.to_owned() } else { String::new() };
        let mut lines = vec![row_of(more(self.first_column > 0, "←"), &|at| (name(at), theme::STRONG))];
        lines.extend(
            (side == Side::Landed)
                .then(|| row_of(String::new(), &|at| (glance.columns[at].type_label.clone(), theme::ACCENT))),
        );
        for row in self.rows.window(area.height.saturating_sub(lines.len() as u16), glance.rows.rows()) {
            lines.push(row_of(show::count(Numbering::split(glance.rows.origins[row].line).1), &|at| {
                let (text, style) = cell(glance, side, row, at);
                (
                    text,
                    if has_cursor && (row, at) == (self.rows.at, self.column) {
                        style.patch(theme::CURSOR)
                    } else {
                        style
                    },
                )
            }));
        }
        lines.extend((glance.rows.rows() == 0).then(|| super::line("  There are no rows.", theme::FAINT)));
        frame.render_widget(Paragraph::new(lines), area);
        let has_more = layout.last().is_some_and(|(last, _)| last + 1 < glance.columns.len());
        let edge = Rect { x: area.right(), width: 1, height: area.height.min(1), ..area };
        frame.render_widget(Span::styled(more(has_more, "→"), theme::FAINT), edge.intersection(frame.area()));
    }

    fn gutter(glance: &Glance) -> usize {
        glance
            .rows
            .origins
            .iter()
            .map(|origin| Numbering::split(origin.line).1)
            .max()
            .map_or(1, |line| show::count(line).len())
    }

    /// The first rows, with no cursor.
    pub fn peek(glance: &Glance, frame: &mut Frame, area: Rect) {
        let mut grid = Self::default();
        let layout =
            grid.layout(glance, &[Side::Landed], usize::from(area.width).saturating_sub(Self::gutter(glance) + 2));
        grid.draw_side(glance, Side::Landed, &layout, false, frame, area);
    }

    /// With `compare`, the source's rows are shown too: beside them where there is room, and otherwise above.
    pub fn draw_with_inspector(&mut self, glance: &Glance, compare: bool, frame: &mut Frame, body: Rect) {
        let (area, below) = super::split_bottom(body, 3);
        // The panes' titles take the place of the rule above the body.
        let area = if compare { Rect { y: area.y - 1, height: area.height + 1, ..area } } else { area };
        let sides: &[Side] = if compare { &[Side::Source, Side::Landed] } else { &[Side::Landed] };
        let panes = match (compare, area.width >= SIDE_BY_SIDE_FROM) {
            (false, _) => vec![area],
            (true, true) => Layout::horizontal([Constraint::Fill(1); 2]).spacing(3).split(area).to_vec(),
            (true, false) => {
                let rows = usize::from(area.height).saturating_sub(5) / 2;
                let (source, rest) = super::split_top(area, rows + 2);
                vec![source, super::split_top(rest, rows + 3).0]
            }
        };
        let layout = self.layout(glance, sides, usize::from(panes[0].width).saturating_sub(Self::gutter(glance) + 2));
        for (side, pane) in sides.iter().zip(panes) {
            let pane = if compare {
                super::under_rule(
                    frame,
                    pane,
                    if *side == Side::Source { "In the source" } else { "As they will land" },
                )
            } else {
                pane
            };
            // Beside each other, the rows have to start on the same line.
            let pane = if *side == Side::Source && area.width >= SIDE_BY_SIDE_FROM {
                super::split_top(pane, 1).1
            } else {
                pane
            };
            self.draw_side(glance, *side, &layout, true, frame, pane);
        }
        if self.rows.at < glance.rows.rows() && self.column < glance.columns.len() {
            self.draw_inspector(glance, frame, below, body);
        }
    }

    fn draw_inspector(&mut self, glance: &Glance, frame: &mut Frame, below: Rect, body: Rect) {
        let (row, column) = (self.rows.at, self.column);
        let (value, original) = (glance.rows.get(row, column), glance.source_value(row, column));
        let size = match value {
            Value::Text(text) => format!(", {}", show::counted(text.chars().count() as u64, "character")),
            Value::Binary(bytes) => format!(", {}", show::counted(bytes.len() as u64, "byte")),
            _ => String::new(),
        };
        let title =
            format!("{} · {} · {}{size}", glance.rows.position_of(row), glance.columns[column].name, value.kind());
        let was = original
            .filter(|original| original.brief() != value.brief())
            .map(|original| format!("In the source: {}", original.brief()));
        let remarks = |width| match glance.problem_at(row, column) {
            Some(problem) => super::wrapped(
                &format!("✗ {}. {}", problem.message, problem.fix.as_deref().unwrap_or_default()),
                theme::DANGER,
                width,
            ),
            None => was.iter().flat_map(|was| super::wrapped(was, theme::FAINT, width)).collect(),
        };
        let shown = glance
            .problem_at(row, column)
            .is_none()
            .then(|| super::line(&show::clip(&value.brief(), below.width.into()), theme::PLAIN));
        let inner = super::under_rule(frame, below, &title);
        frame.render_widget(Paragraph::new(Vec::from_iter(shown.into_iter().chain(remarks(below.width)))), inner);
        let Some(scroll) = &mut self.inspector else { return };
        let width = super::popup_width(body);
        let whole: String = match value {
            Value::Binary(bytes) => Value::Binary(&bytes[..bytes.len().min(LONGEST_INSPECTED)]).to_string(),
            Value::Text(text) if !text.is_empty() => text.chars().take(LONGEST_INSPECTED).collect(),
            other => other.brief(),
        };
        let lines: Vec<Line> = whole
            .split_inclusive('\n')
            .flat_map(|text| super::wrapped(text, theme::PLAIN, width))
            .chain(remarks(width))
            .collect();
        let inner = super::popup(frame, body, &title, lines.len());
        scroll.draw(frame, inner, lines.len(), |at| lines[at].clone());
    }
}
