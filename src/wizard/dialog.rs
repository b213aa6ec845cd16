//! Questions that interrupt a step. The first answer to each is the one that Enter gives, and it loses nothing.

use super::{Finish, FormId, Message, Step, Wizard};
use crate::connect::{Mode, Role};
use crate::data::{Arena, Cast, DataType, DateOrder, DecimalMark, Doubt, Keyword, Problem, Value, show};
use crate::engine::Start;
use crate::plan::TablePlan;

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Form(FormId),
    Question(Question),
    /// What the run will destroy. The user has to type [`Wizard::consent`].
    Confirm(Vec<String>),
}

#[derive(Clone)]
pub struct Question {
    pub title: &'static str,
    pub text: String,
    /// Each answer's name and meaning.
    pub answers: Vec<(String, String)>,
    effects: Vec<Message>,
}

impl PartialEq for Question {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Question {
    pub(super) fn new(
        title: &'static str,
        text: String,
        answers: impl IntoIterator<Item = (String, String, Message)>,
    ) -> Self {
        let (answers, effects) = answers.into_iter().map(|(name, meaning, effect)| ((name, meaning), effect)).unzip();
        Self { title, text, answers, effects }
    }

    pub(super) fn existing(wizard: &Wizard) -> Option<Self> {
        let (destination, in_the_way) = (wizard.destination()?, wizard.in_the_way());
        let names = in_the_way.iter().map(|at| &wizard.tables[*at].choice.into);
        let place = destination.label(Role::Destination);
        let (text, elsewhere) = match (in_the_way.len(), destination.has_separate_tables()) {
            (0, _) => return None,
            (_, false) => (
                format!("{place} exists already."),
                ("another file", "go back and choose one", Message::GoTo(Step::Destination)),
            ),
            _ => (
                format!("{place} already has {}.", show::list(names, "and")),
                ("new name", "leave it alone and use a free name", Message::SettleExisting(None)),
            ),
        };
        let modes = destination.capabilities().modes.iter().filter(|mode| **mode != Mode::Create);
        let is_whole = !destination.has_separate_tables() && destination.capabilities().is_written_whole();
        let meaning = |mode: &Mode| if is_whole { "write the whole file anew" } else { mode.meaning() };
        let modes = modes.map(|mode| (mode.word(), meaning(mode), Message::SettleExisting(Some(*mode))));
        let unchanged = ("no change", "the package stops while it is there", Message::IgnoreExisting);
        let answers = (wizard.reopened.is_some().then_some(unchanged).into_iter())
            .chain([elsewhere])
            .chain(modes)
            .chain(in_the_way.iter().any(|at| wizard.tables[*at].choice.batch_rows.is_some()).then_some((
                "resume",
                "carry on after an earlier run's batches",
                Message::SetStart(Start::Resume),
            )))
            .map(|(name, meaning, effect)| (name.to_owned(), meaning.to_owned(), effect));
        Some(Self::new("It is there already", text, answers))
    }

    pub(super) fn doubt(plan: &TablePlan, column: usize, doubt: &Doubt) -> Self {
        let map = &plan.columns[column].map;
        let readings = doubt.readings.into_iter().map(|(conventions, to)| {
            let mut arena = Arena::default();
            let mut cells = [arena.store(Value::Text(&doubt.example))];
            Cast { to, conventions }.apply(&mut cells, &mut arena, &mut |_, _, _| {});
            let name = match (conventions.date_order, conventions.decimal_mark) {
                (Some(DateOrder::DayFirst), _) => "day first",
                (Some(_), _) => "month first",
                (_, Some(DecimalMark::Point)) => "decimal point",
                _ => "decimal comma",
            };
            let meaning = match arena.get(&cells[0]) {
                Value::Date(date) | Value::DateTime(date, _) | Value::Zoned(date, ..) => {
                    date.strftime("%-d %B %Y").to_string()
                }
                number => number.to_string(),
            };
            (name.to_owned(), format!("it is {meaning}"), Message::SettleDoubt(Some(conventions)))
        });
        let safe = if map.data_type == Some(DataType::TEXT) {
            ("keep as text".to_owned(), "copy it exactly as it is spelled".to_owned(), Message::SettleDoubt(None))
        } else {
            ("decide later".to_owned(), "go back to the columns".to_owned(), Message::FocusColumn(column))
        };
        let text = format!("{} has values such as {}, and no row shows how to read them.", map.to, doubt.example);
        Self::new("Two ways to read it", text, std::iter::once(safe).chain(readings))
    }

    pub(super) fn overwrite(path: &str) -> Self {
        let answers = [
            ("another name", "keep that file", Message::OpenForm(FormId::Save, "")),
            ("overwrite", "replace that file", Message::Overwrite),
        ];
        Self::new(
            "It is there already",
            format!("{path} exists."),
            answers.map(|(name, meaning, effect)| (name.to_owned(), meaning.to_owned(), effect)),
        )
    }
}

impl Wizard {
    pub(super) fn pick(&mut self, index: usize) {
        if let Some(Dialog::Question(mut question)) =
            self.dialog.take_if(|dialog| matches!(dialog, Dialog::Question(_)))
        {
            let effects = self.update(question.effects.swap_remove(index));
            self.effects.extend(effects);
        }
    }

    /// The names of the databases that a move drops, or else "yes".
    pub fn consent(&self) -> String {
        self.transfer.as_ref().and_then(|transfer| transfer.unconfirmed_moves()).unwrap_or("yes".to_owned())
    }

    pub(super) fn confirm(&mut self, word: &str) {
        if !matches!(self.dialog, Some(Dialog::Confirm(_))) {
            return;
        }
        if word.trim().eq_ignore_ascii_case(&self.consent()) {
            self.dialog = None;
            let was_about_moves = self.transfer.as_mut().is_some_and(|transfer| transfer.confirm_moves());
            if was_about_moves && self.finish != Some(Finish::Run) { self.carry_out() } else { self.start_run() }
        } else {
            self.refusal = Some(Problem::usage("Nothing happens until you type the word. Esc keeps the data"));
        }
    }
}
