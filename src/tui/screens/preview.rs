use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;

use super::Screen;
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor, Grid};
use crate::wizard::{Message, Tone, Wizard};

#[derive(Default)]
pub struct Preview {
    grid: Grid,
    hides_source: bool,
    /// The first line on screen, while the rehearsal's findings are in place of the rows.
    findings: Option<Cursor>,
}

impl Screen for Preview {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let compare = letter!('v', "hide source", Compare);
        let compare = if self.hides_source { compare.labelled("show source") } else { compare };
        let own = match self.findings.as_ref().filter(|_| !wizard.findings().is_empty()) {
            Some(_) => vec![keys::MOVE.labelled("scroll"), letter!('f', "rows", Findings)],
            None => [keys::ROAM, letter!('i', "inspect", Inspect), compare]
                .into_iter()
                .chain((!wizard.findings().is_empty()).then_some(letter!('f', "findings", Findings)))
                .collect(),
        };
        own.into_iter()
            .chain(wizard.set_misfits_aside().map(|_| letter!('x', "set aside", SetAside)))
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
            Action::Findings => self.findings = self.findings.is_none().then(Cursor::default),
            Action::SetAside => return Vec::from_iter(wizard.set_misfits_aside()),
            Action::Compare => self.hides_source ^= true,
            Action::NextTable | Action::PreviousTable => (self.grid, self.findings) = Default::default(),
            _ => {}
        }
        super::switch_table(action, wizard)
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        match &mut self.findings {
            Some(cursor) => {
                cursor.shift(motion, wizard.findings().len());
            }
            None => wizard.glance.iter().for_each(|glance| self.grid.shift(motion, glance)),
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
        let findings = wizard.findings();
        self.findings.take_if(|_| findings.is_empty());
        if let Some(cursor) = &self.findings {
            let wrapped = |text: &String| {
                widgets::wrapped(
                    text,
                    theme::of(if text.starts_with(' ') { Tone::Plain } else { Tone::Warning }),
                    body.width,
                )
            };
            return frame.render_widget(
                Paragraph::new(Vec::from_iter(findings.iter().skip(cursor.at).flat_map(wrapped))),
                body,
            );
        }
        match &wizard.glance {
            Some(glance) => self.grid.draw_with_inspector(glance, !self.hides_source, frame, body),
            None => frame.render_widget(widgets::line("Reading…", theme::FAINT), body),
        }
    }
}
