//! Long lists. Only the rows on screen are ever built.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::tui::keys::Motion;
use crate::tui::theme;

/// The row that a user is on.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub at: usize,
    scroll: Scroll,
}

fn moved(at: usize, motion: Motion, page: usize, last: usize) -> usize {
    let target = match motion {
        Motion::Up => at.saturating_sub(1),
        Motion::Down => at + 1,
        Motion::PageUp => at.saturating_sub(page.max(1)),
        Motion::PageDown => at + page.max(1),
        Motion::Home => 0,
        Motion::End => last,
        Motion::Left | Motion::Right => at,
    };
    target.min(last)
}

impl Cursor {
    pub fn shift(&mut self, motion: Motion, count: usize) {
        self.at = moved(self.at, motion, self.scroll.page, count.saturating_sub(1));
    }

    /// The rows to show in `height` lines so that the cursor is among them.
    pub fn window(&mut self, height: u16, count: usize) -> std::ops::Range<usize> {
        let height = usize::from(height);
        self.at = self.at.min(count.saturating_sub(1));
        self.scroll.top = self.scroll.top.min(self.at).max((self.at + 1).saturating_sub(height));
        self.scroll.window(height, count)
    }

    /// `row` gets the style for its main text.
    pub fn draw(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        count: usize,
        row: impl Fn(usize, Style) -> Vec<Span<'static>>,
    ) {
        self.draw_if(true, frame, area, count, row);
    }

    /// As `draw`, with the cursor hidden unless `shown`.
    pub fn draw_if(
        &mut self,
        shown: bool,
        frame: &mut Frame,
        area: Rect,
        count: usize,
        row: impl Fn(usize, Style) -> Vec<Span<'static>>,
    ) {
        self.window(area.height, count);
        let current = shown.then_some(self.at);
        self.scroll.draw(frame, area, count, |at| {
            let (mark, style) = if Some(at) == current { ("▸ ", theme::FOCUS) } else { ("  ", theme::PLAIN) };
            Line::from_iter([Span::styled(mark, style)].into_iter().chain(row(at, style)))
        });
    }
}

/// The first row on screen.
#[derive(Clone, Copy, Default)]
pub struct Scroll {
    top: usize,
    page: usize,
    last_top: usize,
}

impl Scroll {
    pub fn shift(&mut self, motion: Motion) {
        self.top = moved(self.top, motion, self.page, self.last_top);
    }

    fn window(&mut self, height: usize, count: usize) -> std::ops::Range<usize> {
        (self.page, self.last_top) = (height, count.saturating_sub(height));
        self.top = self.top.min(self.last_top);
        self.top..count.min(self.top + height)
    }

    /// Arrows at the right edge say that there is more.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, count: usize, row: impl Fn(usize) -> Line<'static>) {
        let window = self.window(area.height.into(), count);
        for (at, place) in window.clone().zip(area.rows()) {
            frame.render_widget(row(at), place);
            let more = [(at == window.start && at > 0, "↑"), (at + 1 == window.end && window.end < count, "↓")];
            for (_, arrow) in more.into_iter().filter(|(has_more, _)| *has_more) {
                frame.render_widget(
                    Span::styled(arrow, theme::FAINT),
                    Rect { x: place.right(), width: 1, ..place }.intersection(frame.area()),
                );
            }
        }
    }
}
