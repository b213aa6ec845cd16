use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::Screen;
use crate::connect::ProviderInfo;
use crate::data::show;
use crate::store::PastRun;
use crate::tui::keys::{self, Action, Binding, Motion};
use crate::tui::theme;
use crate::tui::widgets::{self, Cursor};
use crate::wizard::{Message, Wizard};

#[derive(Default)]
pub struct Start {
    cursor: Cursor,
}

fn told(run: &PastRun, in_full: bool, width: u16) -> Vec<Line<'static>> {
    let style = match run.status() {
        "succeeded" => theme::GOOD,
        "failed" | "killed" => theme::DANGER,
        _ => theme::WARNING,
    };
    let heading = Line::from(vec![
        Span::styled(format!("  {}  ", run.when()), theme::FAINT),
        Span::styled(show::pad(run.status(), 11, false), style),
        Span::raw(show::clip(&run.opening.title, usize::from(width).saturating_sub(31))),
    ]);
    let style = if run.is_news() { theme::PLAIN } else { theme::FAINT };
    let lines = run
        .lines()
        .into_iter()
        .filter(|_| in_full)
        .flat_map(|line| widgets::wrapped(&format!("    {line}"), style, width));
    [heading].into_iter().chain(lines).collect()
}

impl Screen for Start {
    fn bindings(&self, _: &Wizard) -> Vec<Binding> {
        vec![keys::MOVE, keys::NEXT.labelled("choose"), keys::QUIT]
    }

    fn act(&mut self, action: Action, wizard: &Wizard) -> Vec<Message> {
        Vec::from_iter((action == Action::Next).then(|| wizard.starts()[self.cursor.at].0.clone()))
    }

    fn shift(&mut self, motion: Motion, wizard: &Wizard) -> Vec<Message> {
        self.cursor.shift(motion, wizard.starts().len());
        Vec::new()
    }

    fn draw(&mut self, wizard: &Wizard, frame: &mut Frame, body: Rect) {
        let (menu, rest) = widgets::split_top(widgets::split_top(body, 1).1, wizard.starts().len());
        self.cursor.draw(frame, menu, wizard.starts().len(), |at, style| {
            let (_, name, meaning) = &wizard.starts()[at];
            vec![
                Span::styled(show::pad(name, 20, false), style),
                Span::styled(show::printable(meaning).into_owned(), theme::FAINT),
            ]
        });
        if !wizard.recent.is_empty() {
            let runs = widgets::under_rule(frame, widgets::split_top(rest, 1).1, "Recent runs");
            return frame.render_widget(
                Paragraph::new(Vec::from_iter(
                    wizard
                        .recent
                        .iter()
                        .enumerate()
                        .flat_map(|(at, run)| told(run, at == 0 || run.is_news(), runs.width)),
                )),
                runs,
            );
        }
        let titles = |is_wanted: fn(&ProviderInfo) -> bool| {
            let all = wizard.registry.providers().map(|provider| provider.info()).filter(|info| is_wanted(info));
            Vec::from_iter(all.map(|info| info.title)).join(" · ")
        };
        let kinds =
            [("Servers:", titles(|info| !info.schemes.is_empty())), ("Files:", titles(|info| info.schemes.is_empty()))];
        let told = |(kind, titles): &(&str, String)| {
            [widgets::line(&format!("  {kind}"), theme::FAINT)].into_iter().chain(widgets::wrapped(
                &format!("    {titles}"),
                theme::FAINT,
                rest.width,
            ))
        };
        let mut lines = Vec::from_iter(kinds.iter().flat_map(told));
        lines.extend([
            Line::default(),
            widgets::line("  New here? rowferry demo walks through a copy with sample data.", theme::FAINT),
        ]);
        let about = widgets::split_bottom(rest, lines.len() + 1).1;
        frame.render_widget(Paragraph::new(lines), about);
    }
}
