use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use super::binary::Form;
use crate::data::{Decimal, Value};

fn encoded(text: &str) -> Vec<u8> {
    let mut out = Vec::new();
    Form::Numeric.encode(Value::Decimal(Decimal::parse(text).unwrap()), &mut out).unwrap();
    out.split_off(4)
}

#[test]
fn a_numeric_is_digits_in_base_ten_thousand() {
    let words = |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    assert_eq!(encoded("-12345.678"), words(&[3, 1, 0x4000, 3, 1, 2345, 6780]));
    assert_eq!(encoded("0.00001"), words(&[1, -2_i16 as u16, 0, 5, 1000]));
}

#[test]
fn any_decimal_comes_back_with_its_scale() {
    let check = |text: String| {
        let (raw, mut spare) = (encoded(&text), String::new());
        prop_assert_eq!(Form::Numeric.decode(&raw, &mut spare).unwrap().to_string(), text);
        Ok(())
    };
    let decimals = "-?[1-9][0-9]{0,18}(\\.[0-9]{1,19})?|[1-9]0{0,37}|0\\.0{0,30}[0-9]{1,7}";
    TestRunner::deterministic().run(&decimals, check).unwrap();
}
