use ratatui::Frame;
use ratatui::layout::Rect;

use super::Screen;
use super::findings::Findings;
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Grid};
use crate::wizard::{Message, Tone, Wizard};

pub const SET_ASIDE: Binding = letter!('x', "set aside", SetAside);

#[derive(Default)]
pub struct Preview {
    grid: Grid,
    hides_source: bool,
    findings: Findings,
    /// Whether the user wants the findings in place of the rows. Until they say, those that would fail the run are shown.
    wants_findings: Option<bool>,
}

impl Preview {
    fn shows_findings(&self, wizard: &Wizard) -> bool {
        wizard.has_findings() && self.wants_findings.unwrap_or(wizard.set_misfits_aside().is_some())
    }
}

impl Screen for Preview {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let compare = letter!('v', "hide source", Compare);
        let compare = if self.hides_source { compare.labelled("show source") } else { compare };
        let (own, other) = match self.shows_findings(wizard) {
            true => (self.findings.bindings(wizard), "rows"),
            false => (vec![keys::ROAM, letter!('i', "inspect", Inspect), compare], "findings"),
        };
        own.into_iter()
            .chain(wizard.set_misfits_aside().map(|_| SET_ASIDE))
            .chain(wizard.has_findings().then_some(letter!('f', other, Findings)))
            .chain(super::has_several(wizard).then_some(keys::OTHER_TABLE))
            .chain([keys::NEXT, keys::BACK])
            .collect()
    }

    fn capture(&mut self, input: &Input, _: &Wizard) -> Option<Vec<Message>> {
        self.grid.capture(input).then(Vec::new)
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        match action {
            Action::Inspect if wizard.glance.as_ref().is_some_and(|glance| glance.rows.rows() > 0) => {
                self.grid.inspect()
            }
            Action::Findings => self.wants_findings = Some(!self.shows_findings(wizard)),
            Action::SetAside => return Vec::from_iter(wizard.set_misfits_aside()),
            Action::Compare => self.hides_source ^= true,
            Action::NextTable | Action::PreviousTable | Action::Next | Action::Back => {
                (self.grid, self.findings, self.wants_findings) = Default::default()
            }
            _ => return self.findings.act(action, wizard),
        }
        super::switch_table(action, wizard)
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        match self.shows_findings(wizard) {
            true => self.findings.shift(motion, wizard),
            false => wizard.glance.iter().for_each(|glance| self.grid.shift(motion, glance)),
        }
        Vec::new()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        super::table_title(wizard)
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (tone, verdict) =
            wizard.rehearsal_verdict(wizard.current).unwrap_or((Tone::Plain, "Rehearsing every row…".to_owned()));
        let (body, last) = widgets::split_top(body, usize::from(body.height).saturating_sub(1));
        frame.render_widget(widgets::line(&verdict, theme::of(tone)), last);
        match &wizard.glance {
            _ if self.shows_findings(wizard) => self.findings.draw(wizard, frame, body),
            Some(glance) => self.grid.draw_with_inspector(glance, !self.hides_source, frame, body),
            None => frame.render_widget(widgets::line("Reading…", theme::FAINT), body),
        }
    }
}
