//! `${name}` and `${env:NAME}` in a package's text. `$${` is a literal `${`.

use super::Package;
use crate::data::{Decimal, OwnedValue, Problem, Result, names};

pub type Variables = [(String, OwnedValue)];

/// Text that expands to itself.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}

pub fn find<'a>(variables: &'a Variables, name: &str) -> Result<&'a OwnedValue> {
    variables.iter().find(|(known, _)| known == name).map(|(_, value)| value).ok_or_else(|| {
        let known = variables.iter().map(|(known, _)| known.as_str());
        let fix =
            if variables.is_empty() { "Declare it under [variables].".to_owned() } else { names::suggest(name, known) };
        Problem::usage(format!("there is no variable {name}")).fix(fix)
    })
}

/// The text with its references filled in. Without `environment`, text that refers to it gives nothing.
pub fn expand(text: &str, variables: &Variables, environment: bool) -> Result<Option<String>> {
    let (mut out, mut rest, mut complete) = (String::new(), text, true);
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            (out, rest) = (out + before + "${", after);
            continue;
        }
        let (name, after) = after
            .split_once('}')
            .ok_or_else(|| Problem::usage("a ${ has no closing }").fix("Write $${ for a literal ${."))?;
        out += before;
        match name.strip_prefix("env:") {
            Some(name) if environment => {
                out += &std::env::var(name)
                    .map_err(|_| Problem::usage(format!("the environment variable {name} is not set")))?;
            }
            Some(_) => complete = false,
            None => out += &find(variables, name)?.view().to_string(),
        }
        rest = after;
    }
    Ok(complete.then(|| out + rest))
}

/// The text as a run with no `--set` would see it, or as it is if that run would fail.
pub fn expand_defaults(text: &str, package: &Package) -> String {
    expand(text, &package.variables, true).ok().flatten().unwrap_or_else(|| text.to_owned())
}

/// Gives a variable a new value of the type that it has.
pub fn set(variables: &mut Variables, name: &str, text: &str) -> Result<()> {
    let old = find(variables, name)?;
    let new = match old {
        OwnedValue::Integer(_) => text.parse().ok().map(OwnedValue::Integer),
        OwnedValue::Boolean(_) => text.parse().ok().map(OwnedValue::Boolean),
        OwnedValue::Decimal(_) => Decimal::parse(text).map(OwnedValue::Decimal),
        _ => Some(OwnedValue::Text(text.to_owned())),
    };
    let new = new.ok_or_else(|| Problem::usage(format!("{name} is a {}, and \"{text}\" is not", old.kind())))?;
    variables.iter_mut().filter(|(known, _)| known == name).for_each(|(_, value)| *value = new.clone());
    Ok(())
}
