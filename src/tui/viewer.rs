//! `rowferry preview` on a terminal: a grid that reads further as the user scrolls.

use std::io;
use std::sync::Arc;

use crossterm::event::KeyCode;

use super::keys::{self, Action, Binding, Motion, letter};
use super::terminal::{Happening, Terminal};
use super::widgets::{self, Grid};
use super::{chrome, theme};
use crate::data::{Cancel, Problem, Result, show};
use crate::plan::Glance;

const FIRST_ROWS: usize = 500;
/// Past this many cells the grid stops growing; a query can show any other part.
const MOST_CELLS: usize = 1_000_000;

type Loaded = Result<(Glance, Option<Problem>)>;

/// `load` gives the first rows of one of the tables that `titles` name.
pub fn view(
    titles: &[String],
    load: impl Fn(usize, usize, &Cancel) -> Loaded + Send + Sync + 'static,
) -> io::Result<()> {
    let mut terminal = Terminal::<((usize, usize), Loaded)>::open()?;
    let (load, send) = (Arc::new(load), Arc::new(terminal.sender()));
    let (mut wanted, mut asked, mut cancel) = ((0, FIRST_ROWS), None, Cancel::default());
    let (mut grid, mut shown, mut is_loading) = (Grid::default(), None::<Loaded>, true);
    let mut to_end = false;
    let mut bindings = vec![keys::ROAM, letter!('i', "inspect", Inspect)];
    bindings.extend((titles.len() > 1).then_some(keys::OTHER_TABLE));
    bindings.push(Binding::new("q", "quit", &[(KeyCode::Char('q'), Action::Quit), (KeyCode::Esc, Action::Quit)]));
    loop {
        if asked.replace(wanted) != Some(wanted) {
            std::mem::take(&mut cancel).cancel();
            let (load, send, cancel) = (Arc::clone(&load), Arc::clone(&send), cancel.clone());
            std::thread::spawn(move || send((wanted, load(wanted.0, wanted.1, &cancel))));
            is_loading = true;
        }
        terminal.draw(|frame| draw(frame, &titles[wanted.0], shown.as_ref(), &mut grid, &bindings))?;
        for happening in terminal.wait() {
            let glance = shown.as_ref().and_then(|loaded| loaded.as_ref().ok()).map(|(glance, _)| glance);
            let input = match happening {
                Happening::Signal(_) => return Ok(()),
                Happening::Input(input) => input,
                Happening::Work((answers, loaded)) if answers == wanted => {
                    if let (true, Ok((glance, _))) = (std::mem::take(&mut to_end), &loaded) {
                        grid.shift(Motion::End, glance);
                    }
                    (shown, is_loading) = (Some(loaded), false);
                    continue;
                }
                _ => continue,
            };
            match Binding::find(&bindings, &input) {
                _ if input.is_control('c') => return Ok(()),
                _ if grid.capture(&input) => {}
                Some(Action::Quit) => return Ok(()),
                Some(Action::Inspect) => grid.inspect(),
                Some(Action::Move(motion)) => glance.into_iter().for_each(|glance| grid.shift(motion, glance)),
                Some(action) => {
                    let step = if action == Action::NextTable { 1 } else { titles.len() - 1 };
                    (wanted, grid, shown) = (((wanted.0 + step) % titles.len(), FIRST_ROWS), Grid::default(), None);
                    continue;
                }
                None => {}
            }
            let Some(most) =
                glance.filter(|glance| !glance.complete).map(|glance| MOST_CELLS / glance.columns.len().max(1))
            else {
                continue;
            };
            to_end = input.code() == Some(KeyCode::End);
            if wanted.1 < most && (to_end || (!is_loading && grid.row() + 100 >= wanted.1)) {
                (wanted.1, is_loading) = (if to_end { most } else { most.min(wanted.1 * 4) }, true);
            }
        }
    }
}

fn draw(frame: &mut ratatui::Frame, title: &str, shown: Option<&Loaded>, grid: &mut Grid, bindings: &[Binding]) {
    if chrome::is_too_small(frame) {
        return;
    }
    let width = frame.area().width - 2;
    let (size, status) = match shown {
        None => (String::new(), vec![widgets::line("Reading…", theme::ACCENT)]),
        Some(Err(problem) | Ok((_, Some(problem)))) => (String::new(), widgets::problem_lines(problem, width)),
        Some(Ok((glance, None))) => {
            let rows = show::counted(glance.rows.rows() as u64, "row");
            let size = format!(
                "{}{rows} · {}",
                if glance.complete { "" } else { "first " },
                show::counted(glance.columns.len() as u64, "column")
            );
            (size, glance.notes.iter().flat_map(|note| widgets::wrapped(note, theme::FAINT, width)).take(2).collect())
        }
    };
    let body = chrome::draw(frame, chrome::brand("preview"), (title.to_owned(), size), status, bindings);
    if let Some(Ok((glance, _))) = shown {
        grid.draw_with_inspector(glance, false, frame, body);
    }
}
