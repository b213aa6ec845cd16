//! What a rehearsal found, by cause, with the fixes for the one under the cursor.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use crate::data::show;
use crate::engine::Cause;
use crate::plan::FixKind;
use crate::tui::keys::{self, Action, Binding, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor};
use crate::wizard::{FormId, Message, Wizard};

const FIXES: [(FixKind, Action, Binding); 4] = [
    (FixKind::Widen, Action::Widen, letter!('w', "widen", Widen)),
    (FixKind::Retype, Action::Retype, letter!('r', "retype", Retype)),
    (FixKind::Null, Action::Nullable, letter!('n', "NULL", Nullable)),
    (FixKind::Cut, Action::Cut, letter!('c', "cut", Cut)),
];
const TRANSFORM: Binding = letter!('t', "transform", Transform);

#[derive(Default)]
pub struct Findings {
    cursor: Cursor,
}

impl Findings {
    fn at(&self, wizard: &Wizard) -> usize {
        self.cursor.at.min(wizard.causes().len().saturating_sub(1))
    }

    /// Each key, with what it would do about the cause under the cursor.
    fn offers(&self, wizard: &Wizard) -> Vec<(Binding, String)> {
        let fixes = wizard.fixes(self.at(wizard)).into_iter();
        let fixes = fixes.filter_map(|fix| Some((FIXES.iter().find(|(kind, ..)| *kind == fix.kind)?.2, fix.label)));
        fixes.chain(wizard.column_of_cause(self.at(wizard)).map(|_| (TRANSFORM, String::new()))).collect()
    }

    pub fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        [keys::MOVE].into_iter().chain(self.offers(wizard).into_iter().map(|(binding, _)| binding)).collect()
    }

    pub fn act(&self, action: Action, wizard: &Wizard) -> Vec<Message> {
        match (FIXES.iter().find(|(_, bound, _)| *bound == action), wizard.column_of_cause(self.at(wizard))) {
            (Some((kind, ..)), _) => vec![Message::Fix(self.at(wizard), *kind)],
            (_, Some(column)) if action == Action::Transform => {
                vec![Message::FocusColumn(column), Message::OpenForm(FormId::Column, "trim")]
            }
            _ => Vec::new(),
        }
    }

    pub fn shift(&mut self, motion: Motion, wizard: &Wizard) {
        self.cursor.shift(motion, wizard.causes().len());
    }

    fn details(&self, cause: &Cause, wizard: &Wizard, width: u16) -> Vec<Line<'static>> {
        let example = |problem: &crate::data::Problem| {
            let place = show::pad(problem.position.as_deref().unwrap_or_default(), 15, true);
            widgets::line(&show::clip(&format!("{place}  {}", problem.message), width.into()), theme::PLAIN)
        };
        let offer = |(binding, label): (Binding, String)| {
            Line::from(vec![
                Span::styled(format!("  {}  ", binding.shown), theme::FOCUS),
                Span::raw(show::printable(&label).into_owned()),
            ])
        };
        let aside = wizard
            .set_misfits_aside()
            .map(|_| (super::preview::SET_ASIDE, "set every row that does not fit aside, in a file".to_owned()));
        let offers = self.offers(wizard).into_iter().filter(|(_, label)| !label.is_empty()).chain(aside);
        let advice = cause.examples[0].fix.iter().filter(|_| wizard.fixes(self.at(wizard)).is_empty());
        let advice = advice.flat_map(|fix| widgets::wrapped(&format!("  {fix}"), theme::FAINT, width));
        cause.examples.iter().map(example).chain([Line::default()]).chain(advice).chain(offers.map(offer)).collect()
    }

    pub fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let causes = wizard.causes();
        let caveat: Vec<Line> =
            wizard.caveat().iter().flat_map(|text| widgets::wrapped(text, theme::FAINT, body.width)).take(2).collect();
        let (body, bottom) = widgets::split_bottom(body, caveat.len());
        frame.render_widget(Paragraph::new(caveat), bottom);
        let Some(cause) = causes.get(self.at(wizard)) else { return };
        let details = self.details(cause, wizard, body.width);
        let column = |cause: &Cause| cause.examples[0].column.clone().unwrap_or_default();
        let name_width = causes.iter().map(|cause| column(cause).width()).max().unwrap_or(0).clamp(6, 18);
        let problem_width = usize::from(body.width).saturating_sub(name_width + 30);
        let row = |[rows, name, problem, first]: [&str; 4]| {
            format!(
                "{}  {}  {}  {first}",
                show::pad(rows, 7, true),
                show::pad(name, name_width, false),
                show::pad(problem, problem_width, false)
            )
        };
        let (heading, rest) = widgets::split_top(body, 1);
        frame.render_widget(
            widgets::line(&format!("  {}", row(["Rows", "Column", "Problem", "First at"])), theme::FAINT),
            heading,
        );
        let (list, rest) = widgets::split_top(
            rest,
            causes.len().min(usize::from(rest.height).saturating_sub(details.len() + 1).max(2)),
        );
        self.cursor.draw(frame, list, causes.len(), |at, style| {
            let first = causes[at].examples[0].position.as_deref().unwrap_or_default();
            vec![Span::styled(
                row([&show::count(causes[at].rows), &column(&causes[at]), &causes[at].summary(), first]),
                style,
            )]
        });
        let rest = widgets::under_rule(frame, rest, "");
        frame.render_widget(Paragraph::new(details), rest);
    }
}
