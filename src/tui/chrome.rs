//! What surrounds every screen: the steps, a title, a status and the key bar.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};
use unicode_width::UnicodeWidthStr;

use super::keys::Binding;
use super::{theme, widgets};
use crate::data::show;
use crate::wizard::{Step, Wizard};

const SMALLEST: (u16, u16) = (50, 14);

/// Says so if there is no room for a screen.
pub fn is_too_small(frame: &mut Frame) -> bool {
    let too_small = frame.area().width < SMALLEST.0 || frame.area().height < SMALLEST.1;
    if too_small {
        let text = format!("rowferry needs a terminal of at least {}×{}. Ctrl-C quits.", SMALLEST.0, SMALLEST.1);
        frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), frame.area());
    }
    too_small
}

pub fn brand(text: &str) -> Line<'static> {
    Line::from(vec![Span::styled("rowferry  ", theme::FOCUS), Span::styled(text.to_owned(), theme::FAINT)])
}

pub fn breadcrumb(wizard: &Wizard, width: u16) -> Line<'static> {
    let steps = Vec::from_iter(wizard.steps().into_iter().chain((wizard.step == Step::Mend).then_some(Step::Mend)));
    let Some(position) = steps.iter().position(|step| *step == wizard.step) else {
        return brand("copies tables between files and databases");
    };
    let with = |tick: &str, gap: &str| {
        let crumb = |step: &Step| match step.cmp(&wizard.step) {
            std::cmp::Ordering::Less => vec![Span::raw(step.name()), Span::styled(format!("{tick} "), theme::GOOD)],
            std::cmp::Ordering::Equal => {
                vec![Span::styled(format!("[{}]", step.name()), theme::FOCUS), Span::raw(gap.to_owned())]
            }
            std::cmp::Ordering::Greater => vec![Span::styled(step.name() + gap, theme::FAINT)],
        };
        Line::from_iter(brand("").spans.into_iter().chain(steps.iter().flat_map(crumb)))
    };
    let fits = |line: &Line| line.to_string().trim_end().width() < usize::from(width);
    let brief = || brand(&format!("{}, step {} of {}", wizard.step.name(), position + 1, steps.len()));
    [with(" ✓ ", "  "), with("✓", "  "), with("✓", " ")].into_iter().find(fits).unwrap_or_else(brief)
}

fn key_bar(bindings: &[Binding], width: usize) -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    for binding in bindings.iter().filter(|binding| !binding.label.is_empty()) {
        let needed = binding.shown.width() + 1 + binding.label.width();
        if lines.last().is_some_and(|line| line.width() + needed > width) {
            lines.push(Line::default());
        }
        let spans =
            [Span::styled(binding.shown, theme::FOCUS), Span::styled(format!(" {}  ", binding.label), theme::FAINT)];
        lines.last_mut().into_iter().for_each(|line| line.spans.extend(spans.clone()));
    }
    lines
}

/// Draws the frame, and returns the room inside it. The title has a left and a right part.
pub fn draw(
    frame: &mut Frame,
    top: Line,
    (left, right): (String, String),
    mut status: Vec<Line>,
    bindings: &[Binding],
) -> Rect {
    let area = frame.area().inner(Margin::new(1, 0));
    let keys = key_bar(bindings, area.width.into());
    status.truncate(4);
    let mut rows = [1, 1, 1, 1, 0, status.len() as u16, 1, keys.len() as u16].map(Constraint::Length);
    rows[4] = Constraint::Fill(1);
    let [header, _, title, rule, body, message, bottom_rule, bar] = Layout::vertical(rows).areas(area);
    frame.render_widget(top, Rect { width: header.width + 1, ..header });
    let right = show::clip(&right, usize::from(area.width) / 2);
    let left = show::pad(&left, usize::from(area.width).saturating_sub(right.width() + 2), false);
    frame.render_widget(
        Line::from(vec![Span::styled(left, theme::STRONG), Span::styled(format!("  {right}"), theme::FAINT)]),
        title,
    );
    widgets::rule(frame, rule, "");
    widgets::rule(frame, bottom_rule, "");
    frame.render_widget(Paragraph::new(status), message);
    frame.render_widget(Paragraph::new(keys), bar);
    body
}
