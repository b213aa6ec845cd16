//! Forms generated from a provider's options.

use super::Field;
use super::server::ADDRESS_KEYS;
use crate::connect::{OptionKind, OptionSpec};
use crate::data::Result;
use crate::stream::Address;
use crate::wizard::{Place, TableState, Wizard};

fn field(spec: &OptionSpec, value: &str) -> Field {
    let text = Field::text(spec.key, spec.label, value, spec.help);
    let with_unset = |choices: &'static [(&'static str, &'static str)], unset: &'static str| {
        spec.default.is_empty().then_some(("", unset)).into_iter().chain(choices.iter().copied())
    };
    match spec.kind {
        OptionKind::Flag => Field::flag(spec.key, spec.label, value == "true", spec.help),
        OptionKind::Count => {
            let now: u64 = value.parse().unwrap_or(0);
            text.offering((now.saturating_sub(1)..=now + 1).map(|count| (count.to_string(), count.to_string())))
        }
        OptionKind::Choice(choices) => Field { free: false, ..text.offering(with_unset(choices, "automatic")) },
        OptionKind::Secret => Field { is_secret: true, ..text },
        OptionKind::Spans => Field { has_ruler: true, ..text },
        OptionKind::Path | OptionKind::Text { usual: [], .. } => text,
        OptionKind::Text { usual, .. } => text.offering(with_unset(usual, "none")),
    }
}

impl Wizard {
    fn end_specs(&self, place: Place) -> Vec<OptionSpec> {
        let Some(info) = self.provider(place).filter(|_| place != Place::Package).map(|provider| provider.info())
        else {
            return Vec::new();
        };
        [
            info.connect_options,
            if place == Place::Destination && self.transfer.is_none() { info.write_options } else { &[] },
        ]
        .concat()
    }

    pub(super) fn end_fields(&self, place: Place) -> Vec<Field> {
        let Some(provider) = self.provider(place) else { return Vec::new() };
        let stated =
            self.browser(place).options.with(&self.located(place).map(|(_, stated)| stated).unwrap_or_default());
        let location = self.location(place);
        let option = |spec: &OptionSpec| {
            field(spec, stated.get(spec.key).or(provider.implied(&location, spec.key)).unwrap_or(spec.default))
        };
        let fields = self.end_specs(place).iter().map(option).collect();
        match self.address(place).filter(|_| place != Place::Package) {
            Some(address) => self.server_fields(place, provider, &address, fields),
            None => fields,
        }
    }

    pub(super) fn set_end(&mut self, place: Place, key: &str, value: &str) -> Result<()> {
        let (before, is_of_form) = (self.address(place), !matches!(key, "location" | "provider"));
        if is_of_form && before.is_some() {
            // A locator that is not well formed gives way to the form.
            let _ = self.absorb(place);
        }
        let mut locator = self.browser(place).locator.clone();
        match key {
            "location" => value.clone_into(&mut locator),
            "provider" => {
                let picked = self.providers_for(place).into_iter().find(|found| found.info().id == value);
                if self.registry.by_text(&locator).is_some_and(|named| named.info().id != value) {
                    locator.clear();
                }
                (self.browser_mut(place).provider, self.browser_mut(place).provider_was_detected) = (picked, false);
            }
            "save_as" => return self.set_save_as(place, value),
            _ if ADDRESS_KEYS.contains(&key) => return self.set_address(place, key, value),
            _ if value.is_empty() => drop(self.browser_mut(place).options.remove(key)),
            _ => {
                let accepted = OptionSpec::find(&self.end_specs(place), key)?.accept(value)?;
                self.browser_mut(place).options.set(key, accepted);
            }
        }
        self.set_locator(place, locator);
        // One server's password and trust are not for the next.
        let server = |address: Address| (address.scheme, address.host);
        if !is_of_form && before.is_some() && before.map(server) != self.address(place).map(server) {
            let browser = self.browser_mut(place);
            (browser.options, browser.databases) = Default::default();
        }
        Ok(())
    }

    /// What was detected for an option of the current table, and why.
    fn detected(&self, key: &str) -> Option<(&str, &str)> {
        let findings = &self.table()?.surveyed()?.description.findings;
        findings.iter().find(|finding| finding.key == key).map(|finding| (finding.value.as_str(), finding.why.as_str()))
    }

    pub(super) fn format_fields(&self) -> Vec<Field> {
        let (Some(source), Some(table)) = (self.source(), self.table()) else { return Vec::new() };
        let stated = table.choice.selection(source).options;
        let option = |spec: &OptionSpec| match (stated.get(spec.key), self.detected(spec.key)) {
            (Some(value), _) => field(spec, value).noted("your choice"),
            (None, Some((value, why))) => field(spec, value).noted(why),
            (None, None) => field(spec, spec.default).noted(self.evidence_for(spec.key).unwrap_or_default()),
        };
        let sheet = source.capabilities().many_tables.then(|| {
            let names = self.listed().iter().enumerate().map(|(at, table)| (at.to_string(), table.name()));
            let (noun, place) = (source.info().table_noun, format!("{} of {}", self.current + 1, self.listed().len()));
            let label = noun[..1].to_uppercase() + &noun[1..];
            Field::choice(
                "table",
                &label,
                &self.current.to_string(),
                names,
                &format!("Each {noun} has a format of its own."),
            )
            .noted(place)
        });
        sheet.into_iter().chain(source.format_options().into_iter().map(option)).collect()
    }

    /// What the first column that depends on a convention shows about it.
    fn evidence_for(&self, key: &str) -> Option<String> {
        self.glance
            .as_ref()?
            .conventions
            .iter()
            .find(|(option, _)| *option == key)
            .map(|(_, evidence)| evidence.clone())
    }

    pub(super) fn set_format(&mut self, key: &str, value: &str) -> Result<()> {
        if key == "table" {
            self.focus(value.parse().unwrap_or(0));
            return Ok(());
        }
        let specs = self.source().map_or(&[][..], |source| source.info().read_options);
        let accepted = if value.is_empty() { None } else { Some(OptionSpec::find(specs, key)?.accept(value)?) };
        // An option that came with a package's connection gives way to the table's own.
        if self.source.as_mut().is_some_and(|source| source.options.remove(key).is_some()) {
            self.browser_mut(Place::Source).options.remove(key);
            self.tables.iter_mut().for_each(TableState::forget_source);
        }
        self.set_option(self.current, key, accepted.as_deref());
        Ok(())
    }
}
