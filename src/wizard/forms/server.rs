//! The fields of a server's address. They show and change the locator, so that typing either comes to the same.

use super::Field;
use crate::connect::{Provider, SavedConnections};
use crate::data::{Problem, Result};
use crate::stream::Address;
use crate::wizard::{Place, Wizard};

pub const ADDRESS_KEYS: [&str; 5] = ["host", "instance", "port", "user", "database"];

impl Wizard {
    /// `options` are the provider's. The password goes with the user, and the rest follow the address.
    pub(super) fn server_fields(
        &self,
        place: Place,
        provider: &dyn Provider,
        address: &Address,
        mut options: Vec<Field>,
    ) -> Vec<Field> {
        let (browser, info) = (self.browser(place), provider.info());
        let unless_given = |field: Field, note: &str| if field.value.is_empty() { field.noted(note) } else { field };
        let port = Field::text(
            "port",
            "Port",
            address.port.map(|port| port.to_string()).unwrap_or_default(),
            "Empty for the usual one.",
        );
        let usual_port = if address.instance.is_empty() {
            info.port.unwrap_or_default().to_string()
        } else {
            "the instance's".to_owned()
        };
        let host = Field::text(
            "host",
            "Host",
            &address.host,
            "The server's name or IP address, or the path of a Unix socket.",
        );
        let mut fields = vec![unless_given(host, "this machine")];
        fields.extend(info.address_parts.contains(&"instance").then(|| {
            unless_given(
                Field::text("instance", "Instance", &address.instance, "A named instance, such as SQLEXPRESS."),
                "the default one",
            )
        }));
        fields.extend([unless_given(port, &usual_port), Field::text("user", "User", &address.user, "The login.")]);
        let is_known = self.registry.secrets.was_typed(address);
        let password = options.extract_if(.., |field| field.is_secret);
        fields.extend(
            password.map(|field| unless_given(field, if is_known { "given already" } else { "asked if needed" })),
        );
        let (help, note) = match (&self.transfer, place) {
            (None, _) => ("Leave it empty, and Enter lists those that there are.", "Enter lists them"),
            (_, Place::Source) => ("Leave it empty to choose one or several later.", "chosen later"),
            _ => ("One that is missing is created.", "as at the source"),
        };
        let database = Field::text("database", "Database", &address.database, help);
        fields.push(unless_given(database.offering(browser.databases.iter().map(|name| (name, name))), note));
        let save_as = Field::text(
            "save_as",
            "Save as",
            &browser.save_as,
            "A name under which to offer it next time, as @name. The password is not saved.",
        );
        [fields, options, vec![save_as]].concat()
    }

    pub(super) fn set_address(&mut self, place: Place, key: &str, value: &str) -> Result<()> {
        let mut address = self.address(place).unwrap_or_default();
        match key {
            "port" => {
                address.port = Some(value).filter(|value| !value.is_empty()).map(Address::parse_port).transpose()?
            }
            "host" => value.trim().clone_into(&mut address.host),
            "instance" => value.clone_into(&mut address.instance),
            "user" => value.clone_into(&mut address.user),
            _ => value.clone_into(&mut address.database),
        }
        self.show_address(place, &address);
        Ok(())
    }

    pub(super) fn set_save_as(&mut self, place: Place, name: &str) -> Result<()> {
        let name = name.trim_start_matches('@');
        if !name.is_empty() {
            SavedConnections::check_name(name)?;
        }
        if self.registry.find_saved(name).is_ok() {
            return Err(Problem::usage(format!("@{name} is saved already")));
        }
        name.clone_into(&mut self.browser_mut(place).save_as);
        Ok(())
    }
}
