//! From a column's profile to its type, with the evidence.

use super::profile::{Numbers, Profile, Times};
use super::{
    Conventions, DataType, DateOrder, Decimal, DecimalMark, Numbering, OwnedValue, TableProfile, Typing, Witness, show,
};

/// A question that the values cannot answer. Until the user does, the column is text.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub example: String,
    /// The option that settles it.
    pub option: &'static str,
    /// The two readings, each with the type that it gives the column.
    pub readings: [(Conventions, DataType); 2],
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inference {
    pub data_type: DataType,
    pub conventions: Conventions,
    pub doubt: Option<Doubt>,
    /// Why this type, as a sentence.
    pub evidence: String,
    /// A value whose spelling a number would lose.
    pub code: Option<Witness>,
    /// It began as numbers or dates, and is text because of what came later or of a stated convention.
    pub fell_to_text: bool,
    /// Some of its values are text in the source.
    pub has_text: bool,
    /// The most digits of a second that a value needs, if not every engine holds that many.
    pub unusual_digits: Option<(u8, Witness)>,
    /// A time that is not in UTC.
    pub off_utc: Option<Witness>,
    pub nulls: u64,
    /// In characters.
    pub longest: usize,
    pub witnesses: Vec<Witness>,
}

impl Inference {
    /// Whether both would copy the column in the same way.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let demands = |i: &Self| (i.unusual_digits.as_ref().map(|(digits, _)| *digits), i.off_utc.is_some());
        let key = |i: &Self| (i.data_type, i.conventions, i.doubt.as_ref().map(|doubt| doubt.readings), demands(i));
        key(self) == key(other)
    }
}

impl TableProfile {
    /// `stated` are the conventions that the user gave.
    pub fn conclude(&self, stated: Conventions) -> Vec<Inference> {
        let shown = |mark| self.columns.iter().any(|profile| own_mark(profile) == Some(mark));
        let file_mark = match (shown(DecimalMark::Point), shown(DecimalMark::Comma)) {
            (_, true) => Some(DecimalMark::Comma),
            (true, false) => Some(DecimalMark::Point),
            (false, false) => self.likely_mark,
        };
        let judge = |profile| Judge {
            profile,
            stated,
            file_mark,
            has_mixed_files: self.has_mixed_files,
            numbering: &self.numbering,
        };
        self.columns.iter().map(|profile| judge(profile).conclude()).collect()
    }
}

/// The decimal mark that a column shows by itself: it has one, and the other reading fails.
fn own_mark(profile: &Profile) -> Option<DecimalMark> {
    let (point, comma) = (&profile.point, profile.comma.as_ref()?);
    match (&point.refuted, &comma.refuted) {
        (None, Some(_)) if point.marked.is_some() && point.code.is_none() => Some(DecimalMark::Point),
        (Some(_), None) if comma.marked.is_some() && comma.code.is_none() => Some(DecimalMark::Comma),
        _ => None,
    }
}

fn spelling(witness: &Witness) -> String {
    witness.value.view().to_string()
}

struct Judge<'a> {
    profile: &'a Profile,
    stated: Conventions,
    file_mark: Option<DecimalMark>,
    has_mixed_files: bool,
    numbering: &'a Numbering,
}

/// A type and the reason for it.
type Finding = (DataType, String);

impl Judge<'_> {
    fn cite(&self, witness: &Witness) -> String {
        format!("{} has {}", self.numbering.name(witness.line), show::quoted(&spelling(witness)))
    }

    fn text_because(&self, witness: &Witness, reason: &str) -> Finding {
        (DataType::TEXT, format!("Stays text: {}, {reason}.", self.cite(witness)))
    }

    fn conclude(&self) -> Inference {
        let profile = self.profile;
        let mut inference = Inference {
            conventions: Conventions {
                decimal_mark: self.decimal_mark(),
                date_order: self.date_order(),
                drop_zeros: self.code().is_some(),
            },
            code: self.code().cloned(),
            unusual_digits: profile.times.beyond_usual.clone().map(|witness| (profile.times.unusual_digits, witness)),
            off_utc: profile.times.off_utc.clone(),
            nulls: profile.nulls,
            longest: profile.longest,
            has_text: profile.longest > 0,
            witnesses: profile.witnesses(),
            ..Inference::default()
        };
        let found = self.find(&mut inference);
        (inference.data_type, inference.evidence) = match self.declared_if_it_holds(found.0) {
            Some(declared) => (declared, format!("The source declares it as {declared}.")),
            None => found,
        };
        if profile.declared == inference.data_type {
            inference.doubt = None;
        }
        inference
    }

    fn code(&self) -> Option<&Witness> {
        self.profile.point.code.as_ref().or_else(|| self.profile.comma.as_ref()?.code.as_ref())
    }

    fn declared_if_it_holds(&self, found: DataType) -> Option<DataType> {
        let (profile, numbers) = (self.profile, &self.profile.point);
        let holds = match profile.declared {
            DataType::Any => false,
            _ if profile.typing == Typing::Declared => true,
            DataType::Text { length } if !profile.any_typed => {
                return Some(DataType::Text { length: length.filter(|length| profile.longest <= *length as usize) });
            }
            _ if profile.first_blank.is_some() => false,
            _ if profile.values == 0 => true,
            DataType::Decimal { precision, scale } => {
                (found.is_number() || numbers.refuted.is_none() && numbers.code.is_none())
                    && numbers.floating.is_none()
                    && numbers.scale <= scale
                    && numbers.whole_digits <= precision - scale
            }
            DataType::Float => found.is_number() && numbers.beyond_float.is_none(),
            declared => declared == found,
        };
        holds.then_some(profile.declared)
    }

    fn find(&self, inference: &mut Inference) -> Finding {
        let profile = self.profile;
        let Some(first) = &profile.first else { return (DataType::TEXT, "It has no values, so it is text.".into()) };
        // As text, its bytes would be respelled.
        if let Some(bytes) =
            profile.binary.as_ref().filter(|_| profile.not_binary.is_some() || profile.first_blank.is_some())
        {
            return (
                DataType::Binary { length: None },
                format!("Binary, though not every value is: {}.", self.cite(bytes)),
            );
        }
        if let Some(blank) = profile.first_blank.as_ref().filter(|_| profile.declared != DataType::Any) {
            return self.text_because(blank, "which is not NULL");
        }
        // Where a source has types, text that looks like a number was stored as text on purpose.
        let reads_numbers = profile.typing == Typing::Spelled || profile.any_typed || profile.declared.is_number();
        let comma = profile.comma.as_ref().unwrap_or(&profile.point);
        if profile.not_binary.is_none() {
            (DataType::Binary { length: None }, "Every value is binary.".into())
        } else if profile.not_boolean.is_none() && reads_numbers {
            (DataType::Boolean, "Every value is true or false.".into())
        } else if profile.times.refuted.is_none() {
            self.times(&profile.times, inference)
        } else if (profile.point.refuted.is_none() || comma.refuted.is_none()) && reads_numbers {
            self.numbers(comma, inference)
        } else {
            let ends = [
                (&profile.point.refuted, "not a number"),
                (&comma.refuted, "not a number"),
                (&profile.times.refuted, "not a date or time"),
                (&profile.not_boolean, "not true or false"),
            ];
            let last = ends.into_iter().filter_map(|(end, what)| Some((end.as_ref()?, what))).max_by_key(|e| e.0.line);
            match last.filter(|(witness, _)| witness.line > first.line && reads_numbers) {
                Some((witness, what)) => {
                    inference.fell_to_text = witness.line > first.line + 2 && profile.point.code.is_none();
                    self.text_because(witness, &format!("which is {what}"))
                }
                None if profile.point.refuted.is_none() || comma.refuted.is_none() => {
                    inference.fell_to_text =
                        profile.declared == DataType::Any && (profile.point.marked.is_some() || comma.marked.is_some());
                    (
                        DataType::TEXT,
                        "Stays text: the source stores these numbers as text. A type converts them.".into(),
                    )
                }
                None => {
                    (DataType::TEXT, format!("Text of up to {}.", show::counted(profile.longest as u64, "character")))
                }
            }
        }
    }

    fn decimal_mark(&self) -> Option<DecimalMark> {
        let point = &self.profile.point;
        let Some(comma) = &self.profile.comma else {
            // Whole numbers alone do not show that a later 1.250 would be a thousand and more.
            return self
                .stated
                .decimal_mark
                .or((self.file_mark != Some(DecimalMark::Comma)).then_some(DecimalMark::Point));
        };
        let lasted = |numbers: &Numbers| numbers.refuted.as_ref().map_or(u64::MAX, |witness| witness.line);
        let has_separator = point.marked.is_some() || point.grouped.is_some();
        let same_either_way = |w: &Witness| !spelling(w).contains(['.', ',']);
        self.stated.decimal_mark.or(match lasted(point).cmp(&lasted(comma)) {
            std::cmp::Ordering::Greater => Some(DecimalMark::Point),
            std::cmp::Ordering::Less => Some(DecimalMark::Comma),
            _ if !has_separator => None,
            _ if point.marked.is_none()
                && point.grouped.as_ref().is_some_and(same_either_way)
                && comma.marked.is_none() =>
            {
                Some(DecimalMark::Point)
            }
            _ if point.marked.is_some() => (self.file_mark != Some(DecimalMark::Comma)).then_some(DecimalMark::Point),
            _ => self.file_mark.filter(|mark| *mark == DecimalMark::Point),
        })
    }

    fn numbers(&self, comma: &Numbers, inference: &mut Inference) -> Finding {
        let point = &self.profile.point;
        if self.profile.comma.is_none() {
            return self.number_type(point);
        }
        let Some(mark) = inference.conventions.decimal_mark else {
            let example = point.marked.as_ref().or(point.grouped.as_ref()).map(spelling).unwrap_or_default();
            let reading = |mark, numbers| {
                (Conventions { decimal_mark: Some(mark), ..Conventions::default() }, self.number_type(numbers).0)
            };
            let readings = [reading(DecimalMark::Point, point), reading(DecimalMark::Comma, comma)];
            if readings.iter().all(|(_, data_type)| !data_type.is_number()) {
                return self.number_type(point);
            }
            let evidence = format!("Stays text: {example} is a number with a decimal point and with a decimal comma.");
            inference.doubt = Some(Doubt { example, option: "decimal_mark", readings });
            return (DataType::TEXT, evidence);
        };
        let numbers = if mark == DecimalMark::Point { point } else { comma };
        if let Some(witness) = &numbers.refuted {
            inference.fell_to_text = true;
            return self.text_because(witness, "which does not have the stated decimal mark");
        }
        let unsure = numbers.grouped.as_ref().or(numbers.finest.as_ref().filter(|_| numbers.scale >= 3));
        if let Some(witness) = unsure.filter(|_| self.has_mixed_files && self.stated.decimal_mark.is_none()) {
            inference.fell_to_text = true;
            return self.text_because(witness, "and files with unlike delimiters may differ in decimal_mark too");
        }
        let comma_expected = self.stated.decimal_mark.or(self.file_mark) == Some(DecimalMark::Comma);
        let is_address = |dotted: &Witness| {
            self.stated.decimal_mark.is_none() && spelling(dotted).parse::<std::net::Ipv4Addr>().is_ok()
        };
        match (&numbers.grouped, &numbers.marked) {
            (Some(dotted), None) if mark == DecimalMark::Comma && (!comma_expected || is_address(dotted)) => {
                self.text_because(dotted, "which may be a code")
            }
            (_, Some(marked)) if mark == DecimalMark::Comma => {
                let (data_type, evidence) = self.number_type(numbers);
                (data_type, format!("{evidence} The decimal mark is a comma: {}.", self.cite(marked)))
            }
            _ => self.number_type(numbers),
        }
    }

    fn number_type(&self, numbers: &Numbers) -> Finding {
        let (whole, scale) = (numbers.whole_digits, numbers.scale);
        let decimal = |precision| {
            let widths = format!("up to {} before the mark and {scale} after", show::counted(whole.into(), "digit"));
            (DataType::Decimal { precision, scale }, format!("Every value is an exact number, with {widths}."))
        };
        let float = |witness| (DataType::Float, format!("Floating-point numbers: {}.", self.cite(witness)));
        match numbers {
            Numbers { code: Some(code), .. } => self.text_because(code, "whose spelling a number would lose"),
            Numbers { floating: Some(_), beyond_float: Some(long), .. } => {
                self.text_because(long, "which is too long for a float")
            }
            Numbers { floating: Some(witness), .. } => float(witness),
            Numbers { unusual: Some(odd), scale: 0, .. } => self.text_because(odd, "which may be a code"),
            Numbers { beyond_bigint: Some(long), scale: 0, .. } => {
                self.text_because(long, "which is too long for a whole number")
            }
            Numbers { scale: 0, .. } => (DataType::BIGINT, "Every value is a whole number.".into()),
            _ if whole + scale <= Decimal::FLOAT_DIGITS => decimal(18),
            Numbers { beyond_float: None, finest: Some(finest), scale: 5.., .. } => float(finest),
            _ if whole + scale <= Decimal::MAX_DIGITS => decimal(Decimal::MAX_DIGITS),
            _ => (DataType::TEXT, "Stays text: its numbers need more than 38 digits.".into()),
        }
    }

    fn date_order(&self) -> Option<DateOrder> {
        let times = &self.profile.times;
        self.stated.date_order.or(match (&times.day_first, &times.month_first, &times.either) {
            (.., Some(_)) if self.has_mixed_files && times.undotted => None,
            (Some(day), Some(month), _) if month.line < day.line => Some(DateOrder::MonthFirst),
            (Some(_), ..) => Some(DateOrder::DayFirst),
            (None, Some(_), _) => Some(DateOrder::MonthFirst),
            // No locale writes the month first with dots.
            (None, None, Some(_)) => (!times.undotted).then_some(DateOrder::DayFirst),
            (None, None, None) => Some(DateOrder::YearFirst),
        })
    }

    fn times(&self, times: &Times, inference: &mut Inference) -> Finding {
        // With no digits stated, each value keeps its own, and next month's file may have more.
        let digits = None;
        let dated = times.date_only.as_ref().or(times.local.as_ref());
        let (data_type, noun) = match (times, dated) {
            (Times { vague: Some(vague), .. }, _) => return self.text_because(vague, "which may be a duration"),
            (Times { time_only: Some(_), zoned: None, .. }, None) => (DataType::Time { digits }, "a time of day"),
            (Times { time_only: Some(time), .. }, _) => return self.text_because(time, "a time among dates"),
            (Times { zoned: Some(_), .. }, Some(local)) => {
                return self.text_because(local, "with no offset, unlike others");
            }
            (Times { zoned: Some(_), .. }, None) => (DataType::Zoned { digits }, "a date and time with an offset"),
            (Times { local: Some(_), .. }, _) => (DataType::DateTime { digits }, "a date and time"),
            _ => (DataType::Date, "a date"),
        };
        let order = inference.conventions.date_order;
        let (name, proof, against) = match order {
            Some(DateOrder::DayFirst) => ("day", &times.day_first, times.month_first.as_ref()),
            Some(DateOrder::MonthFirst) => ("month", &times.month_first, times.day_first.as_ref()),
            Some(DateOrder::YearFirst) => {
                ("year", &None, times.day_first.as_ref().or(times.month_first.as_ref()).or(times.either.as_ref()))
            }
            None => {
                let example = times.either.as_ref().map(spelling).unwrap_or_default();
                let reading = |order| (Conventions { date_order: Some(order), ..Conventions::default() }, data_type);
                let evidence = format!("Stays text: no row shows whether {example} has the day or the month first.");
                let readings = [reading(DateOrder::DayFirst), reading(DateOrder::MonthFirst)];
                inference.doubt = Some(Doubt { example, option: "date_order", readings });
                return (DataType::TEXT, evidence);
            }
        };
        if let Some(against) = against {
            inference.fell_to_text = true;
            return self.text_because(against, &format!("which does not have the {name} first"));
        }
        let evidence = match (proof, &times.either) {
            (Some(proof), _) => format!("Read {name} first: {}.", self.cite(proof)),
            (None, Some(_)) if self.stated.date_order.is_some() => format!("Read {name} first, as stated."),
            (None, Some(_)) => "Read day first, as dates with dots are.".to_owned(),
            (None, None) => format!("Every value is {noun}."),
        };
        (data_type, evidence)
    }
}

impl Inference {
    /// Why a column that may hold numbers or dates is copied as text, and the option that changes that.
    pub fn doubt_note(&self, column: &str) -> Option<String> {
        let fix = match self.doubt.as_ref().map(|doubt| doubt.option) {
            Some("date_order") => " To read dates, set date_order=dmy or date_order=mdy.",
            Some(_) => " To read numbers, set decimal_mark=point or decimal_mark=comma.",
            None if self.fell_to_text => "",
            None => return None,
        };
        Some(format!("Column {column}: {}{fix}", self.evidence))
    }

    /// The first value that is not blank.
    pub fn example(&self) -> Option<&OwnedValue> {
        self.witnesses.iter().map(|witness| &witness.value).find(|value| !value.view().is_blank())
    }
}
