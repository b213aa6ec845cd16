use crate::data::{DataType, Limit};

/// One row of a server's type map.
pub struct NativeType {
    /// In lower case, without a size.
    pub names: &'static [&'static str],
    /// With the size that holds when the type is declared without one.
    pub portable: DataType,
    pub limits: &'static [Limit],
    /// What the reference says about it.
    pub remark: &'static str,
}

impl NativeType {
    pub const fn new(names: &'static [&'static str], portable: DataType) -> Self {
        Self { names, portable, limits: &[], remark: "" }
    }

    pub const fn within(self, limits: &'static [Limit]) -> Self {
        Self { limits, ..self }
    }

    pub const fn noting(self, remark: &'static str) -> Self {
        Self { remark, ..self }
    }

    pub fn find(map: &'static [Self], declared: &Declared) -> Option<&'static Self> {
        map.iter().find(|row| row.names.contains(&declared.name.as_str()))
    }
}

/// A declared type in its parts: `timestamp(3) with time zone` is `timestamp with time zone` and `3`.
pub struct Declared {
    pub name: String,
    pub size: String,
}

impl Declared {
    pub fn new(native: &str) -> Self {
        let (before, rest) = native.split_once('(').unwrap_or((native, ")"));
        let (size, after) = rest.rsplit_once(')').unwrap_or((rest, ""));
        let name = format!("{before}{after}").to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        Self { name, size: size.trim().to_owned() }
    }

    pub fn length(&self) -> Option<u32> {
        self.size.parse().ok()
    }

    /// What `(precision,scale)` demands.
    pub fn digits(&self) -> Option<Limit> {
        let (precision, scale) = self.size.split_once(',').unwrap_or((&self.size, "0"));
        let (precision, scale): (i32, i32) = (precision.trim().parse().ok()?, scale.trim().parse().ok()?);
        Some(Limit::Digits { whole: precision - scale, scale })
    }

    /// The row's portable type at this size. A size that no portable type has leaves it without one.
    pub fn sized(&self, row: &NativeType) -> DataType {
        match row.portable {
            _ if self.size.is_empty() => row.portable,
            portable => portable.with_size(&self.size).unwrap_or(portable.without_size()),
        }
    }
}
