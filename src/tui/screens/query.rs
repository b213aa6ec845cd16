//! The Tables step when a query is to be copied.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::widgets::Paragraph;

use super::Screen;
use crate::tui::keys::{self, Action, Binding, Input, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Editor};
use crate::wizard::{FormId, Message, Wizard};

#[derive(Default)]
pub struct Query {
    editor: Option<Editor>,
}

impl Screen for Query {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        if self.editor.is_some() {
            let [done, new_line, undo, help] = Editor::BINDINGS;
            return vec![done.labelled("check the query"), new_line, undo, help];
        }
        vec![
            letter!('e', "edit", Edit),
            letter!('b', "builder", Build),
            letter!('l', "load file", Load),
            letter!('r', "rename", TableSettings),
            letter!('t', "tables instead", Query),
            keys::NEXT,
            keys::BACK,
        ]
    }

    fn capture(&mut self, input: &Input, _: &Wizard) -> Option<Vec<Message>> {
        if self.editor.as_mut()?.handle(input) {
            // So that the draft has it.
            return self.editor.as_ref().map(|editor| vec![Message::SetQuery(editor.text())]);
        }
        self.editor.take().map(|editor| vec![Message::SetQuery(editor.text()), Message::CheckQuery])
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        if action == Action::Edit {
            self.editor = Some(Editor::new(&wizard.query_text));
        }
        Vec::from_iter(match action {
            Action::Build => Some(Message::OpenForm(FormId::Builder, "")),
            Action::Load => Some(Message::OpenForm(FormId::QueryFile, "")),
            Action::TableSettings => Some(Message::OpenForm(FormId::Table, "into")),
            Action::Query => Some(Message::UseQuery(false)),
            _ => None,
        })
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (text, rest) = widgets::split_top(body, usize::from(body.height) * 2 / 5);
        let lines = wizard
            .query_text
            .lines()
            .flat_map(|line| widgets::wrapped(&format!("   {}", line.replace('\t', "  ")), theme::ACCENT, text.width));
        match &self.editor {
            Some(editor) => editor.draw(frame, text),
            None => frame.render_widget(Paragraph::new(lines.take(text.height.into()).collect::<Vec<_>>()), text),
        }
        let label = match wizard.table() {
            _ if self.editor.is_some() => "Result before this edit",
            Some(table) if table.fault().is_none() && table.surveyed().is_some() => "✓ The query works",
            _ => "Result",
        };
        let result = widgets::under_rule(frame, rest, label);
        super::draw_peek(wizard, frame, result);
    }
}
