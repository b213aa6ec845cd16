//! The wizard on a made-up export with the usual quirks: a title, semicolons, decimal commas, day-first dates, and
//! postcodes that start with zero.

use std::fmt::Write;

use jiff::ToSpan;
use jiff::civil::date;

use super::{Context, Exit, output, wizard};
use crate::data::{Result, show};
use crate::stream::{Output, unwritable};
use crate::wizard::Launch;

const ROWS: u64 = 25_000;
const PLACES: [(&str, &str); 7] = [
    ("04838", "Eilenburg"),
    ("80331", "München"),
    ("01067", "Dresden"),
    ("75001", "Paris"),
    ("00184", "Roma"),
    ("08001", "Barcelona"),
    ("29001", "Málaga"),
];
const NOTES: [&str; 5] = ["", "rear gate", "", "\"fragile; this way up\"", "call first"];

fn orders() -> String {
    let mut text = "Orders, exported for accounts\n\nOrder ID;Ordered on;Postcode;City;Items;Total;Note\n".to_owned();
    for id in 1..=ROWS {
        let mixed = id.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24;
        let day = (date(2024, 4, 3) + (id as i64 / 90).days()).strftime("%d/%m/%Y");
        let ((postcode, city), note) = (PLACES[mixed as usize % PLACES.len()], NOTES[mixed as usize / 7 % NOTES.len()]);
        let (euros, cents) = (show::count(mixed / 35 % 4_000).replace(',', "."), mixed % 100);
        writeln!(text, "{};{day};{postcode};{city};{};{euros},{cents:02};{note}", 10_000 + id, mixed / 11 % 12 + 1)
            .expect("writing to a string");
    }
    text
}

pub fn start(plain: bool, context: Context) -> Result<Exit> {
    wizard::require_terminal()?;
    let folder = tempfile::Builder::new().prefix("rowferry-demo-").tempdir().map_err(unwritable)?;
    Output::save(&folder.path().join("orders.csv"), orders().as_bytes())?;
    let launch = Launch { source: Some("orders.csv".into()), destination: Some("shop.db".into()), ..Launch::default() };
    let exit = wizard::start(launch, plain, &Context { here: folder.path().to_owned(), ..context })?;
    if exit == Exit::Done {
        output::say(&format!("The demo's files are in {}", folder.keep().display()));
    }
    Ok(exit)
}
