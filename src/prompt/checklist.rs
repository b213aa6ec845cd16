//! Databases, Objects and Logins.

use inquire::MultiSelect;

use super::forms::within_step;
use super::{Asked, choose, say, say_lines};
use crate::data::show;
use crate::wizard::{FormId, Message, Step, Tick, Wizard};

pub fn ask_checklist(wizard: &Wizard) -> Asked {
    let Some(transfer) = &wizard.transfer else { return Ok(vec![Message::Back]) };
    let (items, question) = (&transfer.checklist.items, wizard.step.question());
    let label = |at: usize| show::clip(format!("{}  {}", items[at].name, items[at].detail).trim_end(), 72);
    if wizard.step == Step::Logins {
        let chosen = choose(question, (0..items.len()).map(label), transfer.focus(wizard.step).unwrap_or(0))?;
        return Ok(vec![Message::Tick(vec![chosen], true), Message::Next]);
    }
    transfer
        .fault()
        .filter(|fault| Some(*fault) != wizard.refusal.as_ref())
        .into_iter()
        .for_each(|fault| say(&format!("✗ {fault}")));
    let (headings, objects): (Vec<usize>, Vec<usize>) = (0..items.len()).partition(|at| !items[*at].is_indented);
    let is_ticked = |at: &usize| matches!(items[*at].tick, Tick::Yes | Tick::Partly);
    say(&transfer.checklist.tally);
    headings.iter().filter(|at| is_ticked(at)).for_each(|at| say(&format!("  {}", label(*at))));
    say_lines(&transfer.checklist.remarks);
    // Only what was changed is sent, so that a kind which is partly chosen stays so.
    let tick = |among: &[usize]| {
        let before: Vec<usize> = (0..among.len()).filter(|at| is_ticked(&among[*at])).collect();
        within_step(
            MultiSelect::new("Which?", among.iter().map(|at| label(*at)).collect())
                .with_default(&before)
                .raw_prompt()
                .map(|picked| {
                    let now: Vec<usize> = picked.iter().map(|option| among[option.index]).collect();
                    let off = among.iter().filter(|at| is_ticked(at) && !now.contains(at)).copied().collect();
                    vec![
                        Message::Tick(off, false),
                        Message::Tick(now.into_iter().filter(|at| !is_ticked(at)).collect(), true),
                    ]
                }),
        )
    };
    if wizard.step == Step::Databases {
        let choices = ["Go on", "Choose databases", "Rename, move or overwrite one"].map(str::to_owned);
        return match choose(question, choices, usize::from(!headings.iter().any(is_ticked)))? {
            0 => Ok(vec![Message::Next]),
            1 => tick(&headings),
            _ => {
                let one =
                    choose("Which?", headings.iter().map(|at| label(*at)), transfer.focus(wizard.step).unwrap_or(0));
                within_step(one.map(|at| vec![Message::FocusItem(at), Message::OpenForm(FormId::Database, "")]))
            }
        };
    }
    let choices = ["Go on", "Choose kinds", "Choose objects one by one", "Options"]
        .into_iter()
        .chain(transfer.has_several().then_some("Show the next database"));
    match choose(question, choices.map(str::to_owned), 0)? {
        0 => Ok(vec![Message::Next]),
        1 | 2 if objects.is_empty() => Ok(Vec::new()),
        1 => tick(&headings),
        2 => tick(&objects),
        3 => Ok(vec![Message::OpenForm(FormId::Objects, "")]),
        _ => Ok(vec![Message::NextDatabase]),
    }
}
