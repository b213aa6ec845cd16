use std::cmp::Ordering;

/// An exact number of up to 38 digits: `units / 10^scale`.
// Packed, so that a value with its tag takes 24 bytes and not 48.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, packed(4))]
pub struct Decimal {
    units: i128,
    scale: u8,
}

const POWERS: [i128; 39] = {
    let mut powers = [1; 39];
    let mut n = 1;
    while n < 39 {
        powers[n] = powers[n - 1] * 10;
        n += 1;
    }
    powers
};

/// Every power of ten that a double holds exactly.
const FLOAT_POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut n = 1;
    while n < 23 {
        powers[n] = powers[n - 1] * 10.0;
        n += 1;
    }
    powers
};

impl Decimal {
    pub const MAX_DIGITS: u8 = 38;
    /// Any number of this many digits comes back from a double unchanged.
    pub const FLOAT_DIGITS: u8 = 15;

    #[inline]
    pub fn new(units: i128, scale: u8) -> Option<Self> {
        let number = Self { units, scale };
        (scale <= Self::MAX_DIGITS && number.fits(Self::MAX_DIGITS)).then_some(number)
    }

    #[inline]
    pub fn units(self) -> i128 {
        self.units
    }

    #[inline]
    pub fn scale(self) -> u8 {
        self.scale
    }

    /// Whether its units have at most `precision` digits.
    #[inline]
    pub fn fits(self, precision: u8) -> bool {
        self.units.unsigned_abs() < POWERS[usize::from(precision.min(Self::MAX_DIGITS))] as u128
    }

    pub fn digits(self) -> u8 {
        self.units.unsigned_abs().checked_ilog10().map_or(0, |log| log as u8 + 1)
    }

    /// The same number at another scale, unless a digit would be lost.
    #[inline]
    pub fn rescale(self, scale: u8) -> Option<Self> {
        let power = |exponent: u8| POWERS.get(usize::from(exponent)).copied();
        match scale.cmp(&self.scale) {
            Ordering::Equal => Some(self),
            Ordering::Greater => Self::new(self.units.checked_mul(power(scale - self.scale)?)?, scale),
            Ordering::Less => {
                let divisor = power(self.scale - scale)?;
                (self.units % divisor == 0).then_some(Self { units: self.units / divisor, scale })
            }
        }
    }

    /// Without trailing zeros after the point.
    pub fn trimmed(mut self) -> Self {
        while self.scale > 0 && self.units % 10 == 0 {
            self = Self { units: self.units / 10, scale: self.scale - 1 };
        }
        self
    }

    /// Times `10^exponent`.
    pub fn shifted(self, exponent: i32) -> Option<Self> {
        let scale = i32::from(self.scale) - exponent;
        match u8::try_from(scale) {
            Ok(scale) => Self::new(self.units, scale),
            Err(_) => Self::new(self.units.checked_mul(*POWERS.get(usize::try_from(-scale).ok()?)?)?, 0),
        }
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        Self::new(self.rescale(scale)?.units.checked_add(other.rescale(scale)?.units)?, scale)
    }

    pub fn compare(self, other: Self) -> Ordering {
        let parts = |number: Self| {
            let (units, scale) = (number.units, usize::from(number.scale));
            (units / POWERS[scale], units % POWERS[scale] * POWERS[38 - scale])
        };
        parts(self).cmp(&parts(other))
    }

    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        i64::try_from(self.rescale(0)?.units).ok()
    }

    /// The double whose shortest spelling is this number, if there is one.
    #[inline]
    pub fn to_float(self) -> Option<f64> {
        match FLOAT_POWERS.get(usize::from(self.scale)) {
            Some(power) if self.fits(Self::FLOAT_DIGITS) => Some(self.units as i64 as f64 / power),
            _ => self.times_power_as_float(0),
        }
    }

    /// The double whose shortest spelling is this number times `10^exponent`, if there is one.
    pub fn times_power_as_float(self, exponent: i32) -> Option<f64> {
        let (mut units, mut power, mut shortest) = (itoa::Buffer::new(), itoa::Buffer::new(), zmij::Buffer::new());
        let units = units.format(self.units());
        let (mut text, mut length) = ([0; 56], 0);
        for part in [units, "e", power.format(exponent - i32::from(self.scale))] {
            text[length..length + part.len()].copy_from_slice(part.as_bytes());
            length += part.len();
        }
        let float: f64 = fast_float2::parse(&text[..length]).ok()?;
        let significant = |text: &'_ str| {
            let digits = text.split('e').next().unwrap_or_default().trim_matches(['-', '0', '.']);
            digits
                .bytes()
                .filter(|byte| *byte != b'.')
                .try_fold(0_u64, |all, byte| all.checked_mul(10)?.checked_add((byte - b'0').into()))
        };
        (float.is_finite() && significant(units)? == significant(shortest.format_finite(float))?).then_some(float)
    }

    pub fn nearest_float(self) -> f64 {
        let mut text = Vec::with_capacity(48);
        self.write(&mut text);
        fast_float2::parse(&text).expect("a decimal is written as digits")
    }

    /// The number that a double's shortest spelling names.
    pub fn from_float(float: f64) -> Option<Self> {
        Some(Self::parse(zmij::Buffer::new().format(float))?.trimmed())
    }

    /// A double to the 15 digits that it is sure of, so that 0.1 + 0.2 is 0.3. In a large one the last digits are
    /// cents and not noise, so it is taken as it is.
    pub fn from_float_arithmetic(float: f64) -> Option<Self> {
        Self::from_float(float)
            .filter(|number| number.fits(Self::FLOAT_DIGITS) || float.abs() >= 1e9)
            .or_else(|| Some(Self::parse(&format!("{float:.14e}"))?.trimmed()))
    }

    /// A double as a number of exactly `scale` decimals, if that is what it is and it has at most 15 digits.
    #[inline(always)]
    pub fn from_float_at(float: f64, scale: u8) -> Option<Self> {
        let power = *FLOAT_POWERS.get(usize::from(scale))?;
        let units = (float * power + 0.5_f64.copysign(float)) as i64;
        let is_exact = units.unsigned_abs() < 1_000_000_000_000_000 && units as f64 / power == float;
        is_exact.then_some(Self { units: units.into(), scale })
    }

    /// Reads a number with a decimal point, as programs write it.
    pub fn parse(text: &str) -> Option<Self> {
        super::number_text::parse(text, super::DecimalMark::Point).filter(|number| !number.grouped)?.exact()
    }

    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let magnitude = self.units.unsigned_abs();
        let digits = match u64::try_from(magnitude) {
            Ok(small) => buffer.format(small),
            Err(_) => buffer.format(magnitude),
        };
        let scale = usize::from(self.scale);
        let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale));
        if self.units < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if scale > 0 {
            out.push(b'.');
            out.resize(out.len() + scale - fraction.len(), b'0');
            out.extend_from_slice(fraction);
        }
    }
}

impl From<i64> for Decimal {
    #[inline]
    fn from(number: i64) -> Self {
        Self { units: number.into(), scale: 0 }
    }
}
