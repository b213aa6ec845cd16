//! Reaching a server: the test, and the questions that a failure leads to.

use super::{Dialog, FormId, Lane, Message, Place, Question, Request, Wizard};
use crate::connect::options::{CREATE_DATABASE, PASSWORD, TLS};
use crate::connect::{Endpoint, Probe, Saved};
use crate::data::{Problem, Remedy, show};

/// A password that is being asked for.
#[derive(Clone, Default)]
pub struct Asking {
    pub login: String,
    pub why: String,
    pub typed: String,
}

impl Wizard {
    pub(super) fn test_connection(&mut self) {
        let Some(place) = self.place().filter(|place| self.address(*place).is_some()) else { return };
        match self.absorb(place) {
            Ok(()) => (self.browser_mut(place).probing, self.browser_mut(place).tested) = (true, None),
            Err(problem) => self.refusal = Some(problem),
        }
    }

    /// Whether the server is to be asked for its databases before one is opened.
    pub(super) fn needs_probe(&self, place: Place) -> bool {
        self.browser(place).probing
            || (self.pending > 0
                && self.transfer.is_none()
                && self.address(place).is_some_and(|found| found.database.is_empty()))
    }

    pub(super) fn take_probe(&mut self, probe: Probe) {
        let (Some(place), was_moving_on) = (self.place(), std::mem::take(&mut self.pending) > 0) else { return };
        let wanted = self.address(place).map(|address| address.database).unwrap_or_default();
        if was_moving_on {
            self.dialog = Some(Dialog::Question(Question::database(place, &wanted, &probe)));
        }
        let lacking = if wanted.is_empty() || probe.database.is_some() {
            String::new()
        } else {
            format!(" It has no database {wanted} for this login.")
        };
        let browser = self.browser_mut(place);
        (browser.probing, browser.databases) = (false, probe.databases);
        browser.tested = Some(format!("Connected: {}.{lacking}", probe.summary));
    }

    /// Shows why something could not be opened, or asks for what would mend that.
    pub(super) fn refuse_to_open(&mut self, problem: Problem) {
        let place = self.place();
        let was_probing = place.is_some_and(|place| std::mem::take(&mut self.browser_mut(place).probing));
        self.was_testing = was_probing && self.pending == 0;
        match (&problem.remedy, place.filter(|place| *place != Place::Package)) {
            (Some(Remedy::Database), Some(place))
                if !was_probing && self.address(place).is_some_and(|found| !found.database.is_empty()) =>
            {
                return self.browser_mut(place).probing = true;
            }
            (Some(Remedy::Trust), Some(place)) => {
                self.dialog = Some(Dialog::Question(Question::trust(place, &problem)))
            }
            (Some(Remedy::Password(login)), _) if place.is_some() => {
                self.registry.secrets.forget(login);
                self.asking =
                    Asking { login: login.clone(), why: show::sentence(&problem.message), typed: String::new() };
                self.open_form(FormId::Password, "");
            }
            _ => {}
        }
        (self.refusal, self.pending, self.finish) = (Some(problem), 0, None);
    }

    pub(super) fn take_password(&mut self) {
        let Asking { login, typed, .. } = std::mem::take(&mut self.asking);
        self.registry.secrets.keep(&login, &typed);
        if let Some(place) = self.place() {
            let options = &mut self.browser_mut(place).options;
            if options.get(PASSWORD.key).is_some_and(|old| !old.starts_with("${")) {
                options.set(PASSWORD.key, typed);
            }
        }
        self.try_again();
    }

    pub(super) fn try_again(&mut self) {
        self.dialog = None;
        if std::mem::take(&mut self.was_testing) { self.test_connection() } else { self.pending += 1 }
    }

    /// Saves the connection that has just been opened, if the user gave it a name.
    pub(super) fn remember(&mut self, place: Place, endpoint: &Endpoint) {
        let name = std::mem::take(&mut self.browser_mut(place).save_as);
        if !name.is_empty() {
            let mut saved = Saved::of(&name, endpoint);
            saved.options = saved.options.among(endpoint.info().connect_options);
            self.parting_notes
                .extend([format!("Saved the connection as @{name}.")].into_iter().chain(endpoint.password_note()));
            self.ask(Lane::Act, 0, Request::Remember(saved));
        }
    }

    /// Where a package of this copy will look for passwords.
    pub fn password_notes(&self) -> Vec<String> {
        let mut notes: Vec<String> =
            self.source().into_iter().chain(self.destination()).filter_map(Endpoint::password_note).collect();
        notes.dedup();
        notes
    }
}

impl Question {
    fn trust(place: Place, problem: &Problem) -> Self {
        let text = format!(
            "The connection was not made, because {}. That is usual for a new installation, but someone who poses as the \
             server would look the same. No password has been sent.",
            problem.message
        );
        let answers = [
            ("go back", "do not connect", Message::Dismiss),
            ("give a CA file", "verify it against its authority", Message::OpenForm(FormId::End(place), "ca_file")),
            ("trust it", "encrypt, without checking who answers", Message::Mend(vec![(TLS.key, "trust".to_owned())])),
        ];
        Self::new(
            "Is this the right server?",
            text,
            answers.map(|(name, meaning, effect)| (name.to_owned(), meaning.to_owned(), effect)),
        )
    }

    fn database(place: Place, wanted: &str, probe: &Probe) -> Self {
        let choose = |name: &str, create: bool| {
            let create = (place == Place::Destination).then(|| (CREATE_DATABASE.key, create.to_string()));
            Message::Mend([("database", name.to_owned())].into_iter().chain(create).collect())
        };
        let answer = |name: &str, meaning: &str, effect| (name.to_owned(), meaning.to_owned(), effect);
        let (is_destination, is_named) = (place == Place::Destination, !wanted.is_empty());
        let mut answers =
            Vec::from_iter((is_named || probe.databases.is_empty()).then(|| answer("go back", "", Message::Dismiss)));
        answers.extend(
            (is_destination && is_named)
                .then(|| answer(&format!("create {wanted}"), "when the copy runs", choose(wanted, true))),
        );
        answers.extend(probe.databases.iter().map(|name| answer(name, "", choose(name, false))));
        answers.extend(is_destination.then(|| answer("new database…", "", Message::OpenForm(FormId::NewDatabase, ""))));
        let text = if is_named {
            format!("There is no database {wanted} that this login can open.")
        } else {
            format!("Connected: {}.", probe.summary)
        };
        Self::new("Which database?", text, answers)
    }
}
