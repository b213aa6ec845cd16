//! Asks for a path or a URL. inquire cannot hide a part of a line, so the prompt ends where a password begins, and the
//! rest is typed into a hidden one.

use std::fmt;

use inquire::{CustomUserError, InquireError, Text};

use super::ask_secret;
use crate::connect::locator::masked;
use crate::data::show;

/// What had been typed by then.
#[derive(Debug)]
struct PasswordBegins(String);

impl fmt::Display for PasswordBegins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&masked(&self.0))
    }
}

impl std::error::Error for PasswordBegins {}

pub fn ask_locator(prompt: Text, known: Vec<String>) -> Result<String, InquireError> {
    let suggest = move |typed: &str| -> Result<Vec<String>, CustomUserError> {
        // Digits after a colon are more likely a port.
        let is_hidden = |(own, shown): (char, char)| own != shown && !own.is_ascii_digit() && own != '/';
        if typed.chars().zip(masked(typed).chars()).any(is_hidden) {
            return Err(Box::new(PasswordBegins(typed.to_owned())));
        }
        Ok(known.iter().filter(|name| name.contains(typed)).map(|name| show::printable(name).into_owned()).collect())
    };
    match prompt.with_autocomplete(suggest).with_formatter(&masked).prompt() {
        Err(InquireError::Custom(error)) => {
            let begun = error.downcast::<PasswordBegins>().map_err(InquireError::Custom)?;
            Ok(format!("{}{}", begun.0, ask_secret(&format!("{begun} (the rest is hidden)"))?))
        }
        answer => answer,
    }
}
