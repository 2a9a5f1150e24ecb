use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, Int32Array, ListArray, StringArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType as Arrow, Float64Type, Int32Type};
use siltstone_rules::{Class, Error};

use super::{Items, Keys, Prepared, Rows, Seen};
use crate::expression::kernel::Input;

fn column(array: impl Array + 'static) -> Input {
    Input { array: Arc::new(array), is_constant: false }
}

fn rows<'a>(inputs: &'a [Input], result: &'a Arrow) -> Rows<'a> {
    Rows { inputs, count: inputs[0].array.len(), result, tolerated: &[] }
}

#[test]
fn a_null_row_is_not_computed_whatever_its_slot_holds() {
    let divisors = Int32Array::new(vec![9, 2, 0, 3].into(), Some(NullBuffer::from(vec![true, true, false, true])));
    let inputs = [column(divisors.slice(1, 3)), Input { is_constant: true, ..column(Int32Array::from(vec![6])) }];
    let quotients = rows(&inputs, &Arrow::Int32).map(|(divisor, dividend): (i64, i64)| dividend / divisor).unwrap();
    assert_eq!(quotients.as_primitive::<Int32Type>(), &Int32Array::from(vec![Some(3), None, Some(2)]));
}

#[test]
fn a_tolerated_error_drops_what_its_row_wrote() {
    let inputs = [column(StringArray::from(vec!["a", "bad", "é"]))];
    let write = |out: &mut String, text: &str| {
        out.push_str(text);
        if text == "bad" { Err(Error::new(Class::INVALID_FORMAT, "")) } else { Ok(()) }
    };
    let strict = rows(&inputs, &Arrow::Utf8);
    assert_eq!(strict.try_write(write).unwrap_err().condition(), Class::INVALID_FORMAT);
    let texts = Rows { tolerated: &[Class::INVALID_FORMAT], ..strict }.try_write(write).unwrap();
    assert_eq!(texts.as_string::<i32>().iter().collect::<Vec<_>>(), [Some("a"), None, Some("é")]);
    assert_eq!(texts.as_string::<i32>().value_data(), "aé".as_bytes());
}

#[test]
fn a_slice_of_arrays_has_only_its_own_items() {
    let lists = [vec![1, 2], vec![3, 4, 5], vec![], vec![6]].map(|items| Some(items.into_iter().map(Some)));
    let inputs = [column(ListArray::from_iter_primitive::<Int32Type, _, _>(lists).slice(1, 2))];
    let rows = rows(&inputs, &Arrow::Int32);
    assert_eq!(rows.items(0).unwrap().len(), 3);
    let lasts = rows.pick(rows.items(0).unwrap(), |mut items: Items| Ok(items.next_back())).unwrap();
    assert_eq!(lasts.as_primitive::<Int32Type>(), &Int32Array::from(vec![Some(5), None]));
}

#[test]
fn keys_have_one_zero_and_one_nan_at_any_depth() {
    let numbers = [-1.0, 0.0, -0.0, f64::INFINITY, f64::NAN, -f64::NAN];
    let lists = ListArray::from_iter_primitive::<Float64Type, _, _>(numbers.map(|number| Some([Some(number)])));
    for values in [Arc::new(Float64Array::from(numbers.to_vec())) as ArrayRef, Arc::new(lists)] {
        let keys = Keys::of(&values).unwrap();
        let orders: Vec<_> = (0..5).map(|at| keys.get(at).cmp(&keys.get(at + 1)) as i8).collect();
        assert_eq!(orders, [-1, 0, -1, -1, 0]);
    }
}

#[test]
fn a_set_knows_its_keys_below_and_above_a_few() {
    let (bytes, mut seen): (Vec<u8>, _) = ((0..40).collect(), Seen::default());
    assert!(bytes.chunks(1).all(|key| seen.insert(Some(key))));
    assert!(bytes.chunks(1).all(|key| seen.contains(Some(key)) && !seen.insert(Some(key))));
    seen.clear();
    assert!(!bytes.chunks(1).any(|key| seen.contains(Some(key))));
}

#[test]
fn each_text_gets_its_own_preparation_after_others_were_forgotten() {
    let mut numbers = Prepared::by(|text| text.parse::<usize>().map_err(Error::wrap));
    for number in (0..100).chain([7, 99, 7]) {
        assert!(numbers.get("x").is_err());
        assert_eq!(*numbers.get(&number.to_string()).unwrap(), number);
    }
}
