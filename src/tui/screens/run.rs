use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use unicode_width::UnicodeWidthStr;

use super::Screen;
use crate::data::{Kind, show};
use crate::engine::{Outcome, Progress, Status, StepReport};
use crate::tui::keys::{self, Action, Binding, Motion, letter};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor};
use crate::wizard::{Message, Step, Wizard};

#[derive(Default)]
pub struct Run {
    cursor: Cursor,
    /// Until the user scrolls, the list follows the step that is running.
    scrolled: bool,
}

fn state(step: &StepReport, progress: Progress) -> (&'static str, Style, String) {
    let copied = || format!("{} in {}", show::counted(step.written, "row"), show::duration(step.elapsed));
    match &step.status {
        Status::Waiting => ("·", theme::FAINT, String::new()),
        Status::Running if progress.rows == 0 => ("▸", theme::FOCUS, "running".to_owned()),
        Status::Running => (
            "▸",
            theme::FOCUS,
            show::counted(progress.rows, "row")
                + &progress.fraction.map(|done| format!(" · {:.0}%", done.min(1.0) * 100.0)).unwrap_or_default(),
        ),
        Status::Succeeded if step.was_done => ("✓", theme::FAINT, "done by an earlier run".to_owned()),
        Status::Succeeded if step.undone => ("–", theme::FAINT, "undone".to_owned()),
        Status::Succeeded => ("✓", theme::GOOD, if step.copied_to.is_some() { copied() } else { String::new() }),
        Status::Failed(problem) if problem.kind == Kind::Cancelled => ("–", theme::FAINT, "stopped".to_owned()),
        Status::Failed(_) => ("✗", theme::DANGER, "failed".to_owned()),
        Status::NotRun => ("–", theme::FAINT, "not run".to_owned()),
    }
}

fn gauge(progress: Progress, width: usize) -> Vec<Line<'static>> {
    let bar = progress.fraction.map(|done| {
        let filled = (done * width.saturating_sub(5) as f64) as usize;
        let rest = "─".repeat(width.saturating_sub(5 + filled));
        Line::from(vec![
            Span::styled("━".repeat(filled), theme::ACCENT),
            Span::styled(rest, theme::FAINT),
            Span::raw(format!("{:>4.0}%", done * 100.0)),
        ])
    });
    bar.into_iter().chain([Line::raw(progress.to_string())]).collect()
}

impl Screen for Run {
    fn bindings(&self, wizard: &Wizard) -> Vec<Binding> {
        let scroll = keys::MOVE.labelled("scroll");
        let offers = [
            wizard.can_resume().then_some(letter!('r', "resume", Run)),
            wizard.can_mend().then_some(letter!('e', "edit and replay the rows set aside", Edit)),
        ];
        let with = |next, back| {
            Vec::from_iter([scroll].into_iter().chain(offers.into_iter().flatten()).chain([
                keys::NEXT.labelled(next),
                keys::BACK.labelled(back),
                keys::QUIT,
            ]))
        };
        let mend = |label| with(label, "review");
        match wizard.mending_step() {
            _ if wizard.is_running() => vec![scroll, keys::BACK.labelled("cancel")],
            None => with("finish", "back"),
            Some(Step::Mend) => with("back to the rows", "back"),
            Some(Step::Source) => mend("mend it in Source"),
            Some(Step::Format) => mend("mend it in Format"),
            Some(Step::Destination) => mend("mend it in Destination"),
            Some(Step::Tables) => mend("mend the query"),
            Some(Step::Columns) => mend("mend it in Columns"),
            Some(_) => mend("back to Review"),
        }
    }

    fn act(&mut self, action: Action, _: &Wizard) -> Vec<Message> {
        match action {
            Action::Run => vec![Message::ResumeRun],
            Action::Edit => vec![Message::OpenRejects],
            _ => Vec::new(),
        }
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        self.scrolled = true;
        self.cursor.shift(motion, wizard.running.as_ref().map_or(0, |running| running.rows().len()));
        Vec::new()
    }

    fn title(&self, wizard: &Wizard) -> (String, String) {
        let Some(running) = &wizard.running else { return Default::default() };
        let title = match running.report.as_ref().map(|report| report.outcome()) {
            Some(Outcome::Succeeded) => "Done",
            Some(Outcome::Failed) => "The copy failed",
            Some(Outcome::Cancelled) => "Cancelled",
            None if running.cancelling => "Cancelling…",
            None if running.committing => "Committing…",
            None => "Copying…",
        };
        let mut rows = running.rows();
        let has_parts = rows.len() > running.steps.len();
        rows.retain(|(.., is_part)| *is_part == has_parts);
        let done = rows.iter().filter(|(step, ..)| step.took_effect()).count();
        (title.to_owned(), format!("{done} of {}", show::counted(rows.len() as u64, "step")))
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let Some(running) = &wizard.running else { return };
        let rows = running.rows();
        let is_active = |step: &StepReport| {
            step.status == Status::Running
                || matches!(&step.status, Status::Failed(problem) if problem.kind != Kind::Cancelled)
        };
        let active = rows
            .iter()
            .position(|(step, _, is_part)| *is_part && is_active(step))
            .or_else(|| rows.iter().position(|(step, ..)| is_active(step)));
        let mut below = widgets::toned(&wizard.result(), body.width);
        below.extend(
            wizard
                .saved
                .iter()
                .filter(|_| !wizard.is_running())
                .flat_map(|path| widgets::wrapped(&format!("Saved {}.", path.display()), theme::FAINT, body.width)),
        );
        if let Some(progress) = active.map(|at| rows[at].1).filter(|progress| wizard.is_running() && progress.rows > 0)
        {
            below = gauge(progress, body.width.into());
        }
        below.extend(running.retry.iter().flat_map(|note| widgets::wrapped(note, theme::WARNING, body.width)));
        if let Some(active) = active.filter(|_| !self.scrolled) {
            self.cursor.at = active;
        }
        let room = usize::from(body.height).saturating_sub(below.len().max(2) + 1).max(3);
        let (list, rest) = widgets::split_top(body, rows.len().min(room));
        let name_width = rows
            .iter()
            .map(|(step, _, is_part)| step.name.width() + 2 * usize::from(*is_part))
            .max()
            .unwrap_or(0)
            .min(usize::from(body.width) / 2)
            + 3;
        self.cursor.draw_if(false, frame, list, rows.len(), |at, _| {
            let (step, progress, is_part) = rows[at];
            let ((mark, style, text), indent) = (state(step, progress), if is_part { "  " } else { "" });
            vec![
                Span::styled(format!("{indent}{mark}"), style),
                Span::raw(format!(" {}", show::pad(&step.name, name_width - indent.len(), false))),
                Span::styled(text, theme::FAINT),
            ]
        });
        frame.render_widget(Paragraph::new(below), widgets::split_top(rest, 1).1);
    }
}
