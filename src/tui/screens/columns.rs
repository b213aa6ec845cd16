use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::Screen;
use crate::data::show;
use crate::plan::{TablePlan, Verdict};
use crate::tui::keys::{self, Action, Binding, Input, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor, Editor};
use crate::wizard::{FormId, Message, Wizard};

const EXPLANATION_ROWS: usize = 3;

#[derive(Default)]
pub struct Columns {
    cursor: Cursor,
    sql: Option<Editor>,
}

fn create_sql(wizard: &Wizard) -> Option<String> {
    wizard.plan()?.create_sql(wizard.destination()?)
}

impl Columns {
    fn draw_list(&mut self, wizard: &Wizard, plan: &TablePlan, frame: &mut Frame, area: Rect) {
        let (header, list) = widgets::split_top(area, 1);
        let room = usize::from(area.width).saturating_sub(37);
        let longest = plan
            .columns
            .iter()
            .map(|column| column.map.to.width())
            .chain(plan.source().column_names().map(str::width))
            .max();
        let name = (longest.unwrap_or(0).max(11)).min(room * 3 / 8);
        let example = room.saturating_sub(name * 2).min(40);
        let cells = |[source, sample, arrow, to, data_type, null, key]: [&str; 7]| {
            let left = format!(" {} ", show::pad(source, name, false));
            let right =
                format!(" {arrow} {} {} {null:<4} {key}", show::pad(to, name, false), show::pad(data_type, 18, false));
            (left, show::pad(sample, example, false), right)
        };
        let has_rules = wizard.destination().is_some_and(|destination| destination.is_database());
        let (null, key) = if has_rules { ("Null", "Key") } else { ("", "") };
        let (left, sample, right) = cells(["Source", "Example", "→", "Destination", "Type", null, key]);
        frame.render_widget(Span::styled(format!("   {left}{sample}{right}"), theme::FAINT), header);
        self.cursor.at = wizard.column;
        self.cursor.draw(frame, list, plan.columns.len(), |at, style| {
            let (column, Some(row)) = (&plan.columns[at], wizard.column_row(&plan.columns[at])) else {
                return Vec::new();
            };
            let mark = match column.verdict {
                Verdict::Safe => theme::GOOD,
                Verdict::Lossy(_) | Verdict::Open => theme::WARNING.bold(),
                Verdict::Impossible(_) => theme::DANGER,
                Verdict::Skipped | Verdict::Unfed => theme::FAINT,
            };
            let style = if column.is_copied() { style } else { theme::FAINT.patch(style) };
            let (left, sample, right) =
                cells([&row.source, &row.example, " ", &row.destination, &row.type_label, row.null, row.key]);
            vec![
                Span::styled(row.mark, mark),
                Span::styled(left, style),
                Span::styled(sample, theme::FAINT),
                Span::styled(right, style),
            ]
        });
    }
}

impl Screen for Columns {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        if self.sql.is_some() {
            return Editor::BINDINGS.to_vec();
        }
        let is_database = wizard.destination().is_some_and(|destination| destination.is_database());
        let is_new = wizard.plan().is_none_or(|plan| plan.given_table().is_none());
        let offered = [
            (true, keys::MOVE),
            (true, letter!('e', "edit", Edit)),
            (true, letter!('t', "transform", Transform)),
            (true, keys::TOGGLE.labelled("skip")),
            (is_database, letter!('k', "key", Key)),
            (is_database && is_new, letter!('n', "null", Nullable)),
            (is_new, letter!('a', "add", Add)),
            (true, letter!('m', "mode", TableSettings)),
            (wizard.plan().is_some_and(|plan| is_database && plan.kept_table().is_none()), letter!('s', "SQL", Sql)),
            (super::has_several(wizard), keys::OTHER_TABLE),
        ];
        offered
            .into_iter()
            .filter_map(|(applies, binding)| applies.then_some(binding))
            .chain([keys::NEXT, keys::BACK])
            .collect()
    }

    fn capture(&mut self, input: &Input, _: &Wizard) -> Option<Vec<Message>> {
        if self.sql.as_mut()?.handle(input) {
            return Some(Vec::new());
        }
        self.sql.take().map(|editor| vec![Message::SetCreateSql(Some(editor.text()))])
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        let flip = |key: &str| {
            let field = wizard.form(FormId::Column).into_iter().find(|field| field.key == key)?;
            Some(Message::set(FormId::Column, key, (field.value != "true").to_string()))
        };
        if action == Action::Sql {
            self.sql = create_sql(wizard).map(|sql| Editor::new(&sql));
        }
        Vec::from_iter(match action {
            Action::Edit => Some(Message::OpenForm(FormId::Column, "name")),
            Action::Transform => Some(Message::OpenForm(FormId::Column, "trim")),
            Action::Toggle => flip("skip"),
            Action::Key => flip("key"),
            Action::Nullable => flip("nullable"),
            Action::Add => Some(Message::AddColumn),
            Action::TableSettings => Some(Message::OpenForm(FormId::Table, "mode")),
            other => return super::switch_table(other, wizard),
        })
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        self.cursor.at = wizard.column;
        self.cursor.shift(motion, wizard.plan().map_or(0, |plan| plan.columns.len()));
        vec![Message::FocusColumn(self.cursor.at)]
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        super::table_title(wizard)
    }

    fn shows_refusal(&self, wizard: &Wizard) -> bool {
        wizard.table().and_then(|table| table.problem()) == wizard.refusal.as_ref()
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        if let Some(problem) = wizard.table().and_then(|table| table.problem()) {
            return frame.render_widget(Paragraph::new(widgets::problem_lines(problem, body.width)), body);
        }
        let Some(plan) = wizard.plan() else {
            return frame.render_widget(widgets::line("Reading…", theme::FAINT), body);
        };
        // A refusal takes the explanation's place, and says the same where it is about this column.
        let (list, below) =
            widgets::split_bottom(body, if wizard.refusal.is_some() { 1 } else { EXPLANATION_ROWS + 1 });
        self.draw_list(wizard, plan, frame, list);
        let own_sql = if plan.choice.create_sql.is_some() && plan.kept_table().is_none() {
            " · as your SQL defines it"
        } else {
            ""
        };
        let label =
            &plan.columns.get(wizard.column).map(|column| format!("{}{own_sql}", column.map.to)).unwrap_or_default();
        let below = widgets::under_rule(frame, below, label);
        let explanation =
            plan.columns.get(wizard.column).map(|column| wizard.explain_column(column)).unwrap_or_default();
        frame.render_widget(Paragraph::new(widgets::toned(&explanation, below.width)), below);
        if let Some(editor) = &self.sql {
            let inner = widgets::popup(
                frame,
                body,
                "The SQL that makes the table (delete it all for the generated one)",
                body.height.into(),
            );
            editor.draw(frame, inner);
        }
    }
}
