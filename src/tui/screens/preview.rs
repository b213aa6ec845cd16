use ratatui::Frame;
use ratatui::layout::Rect;

use super::Screen;
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Grid};
use crate::wizard::{Message, Wizard};

#[derive(Default)]
pub struct Preview {
    grid: Grid,
    hides_source: bool,
}

impl Screen for Preview {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let compare = letter!('v', "hide source", Compare);
        let compare = if self.hides_source { compare.labelled("show source") } else { compare };
        let own = [keys::ROAM, letter!('i', "inspect", Inspect), compare];
        own.into_iter()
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
            Action::Compare => self.hides_source ^= true,
            Action::NextTable | Action::PreviousTable => self.grid = Grid::default(),
            _ => {}
        }
        super::switch_table(action, wizard)
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        wizard.glance.iter().for_each(|glance| self.grid.shift(motion, glance));
        Vec::new()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        super::table_title(wizard)
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        match &wizard.glance {
            Some(glance) => self.grid.draw_with_inspector(glance, !self.hides_source, frame, body),
            None => frame.render_widget(widgets::line("Reading…", theme::FAINT), body),
        }
    }
}
