//! Functions that compare the items of arrays: searching, sorting, and arrays as sets.

use arrow::array::ArrayRef;
use siltstone_rules::DataType::{self, Boolean, Long};
use siltstone_rules::{Class, Error, Result};

use super::arrays::picks;
use super::rows::{Items, Keys, Lists, Pick, Picks, Place, Rows, Seen};
use super::{Call, Function};
use crate::coercion::common_type_of;
use crate::expression::Typed;
use crate::expression::comparison::ensure_orderable;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::named("array_contains").arguments(2..=2).planned_by(|call| {
            searching(call)?.0.infallible_or_null(Boolean, |rows| {
                let (items, sought) = items_and_sought(rows)?;
                rows.map(|(list, Place(at)): (Items, Place)| {
                    let sought = Some(sought.get(at)?);
                    let is_found = items.within(list.clone()).any(|item| item == sought);
                    (is_found || items.within(list).all(|item| item.is_some())).then_some(is_found)
                })
            })
        }),
        Function::named("array_position").arguments(2..=2).planned_by(|call| {
            searching(call)?.0.infallible(Long, |rows| {
                let (items, sought) = items_and_sought(rows)?;
                rows.map(|(list, Place(at)): (Items, Place)| {
                    let sought = Some(sought.get(at)?);
                    Some(items.within(list).position(|item| item == sought).map_or(0, |found| found as i64 + 1))
                })
            })
        }),
        Function::named("array_remove").arguments(2..=2).planned_by(|call| {
            let (call, result) = searching(call)?;
            call.infallible(result, |rows| {
                let (items, unwanted) = items_and_sought(rows)?;
                rows.fill(Lists::of(picks(rows, 0)?), |out, (list, Place(at)): (Items, Place)| {
                    let Some(unwanted) = unwanted.get(at) else { return Ok(false) };
                    out.extend(list.filter(|item| items.get(*item) != Some(unwanted))).map(|()| true)
                })
            })
        }),
        Function::named("array_distinct").arguments(1..=1).planned_by(|call| of_like_arrays(call, distinct)),
        Function::named("array_union").arguments(2..=2).planned_by(|call| of_like_arrays(call, union)),
        Function::named("array_intersect")
            .arguments(2..=2)
            .planned_by(|call| of_like_arrays(call, |rows| distinct_where(rows, |is_in_other| is_in_other))),
        Function::named("array_except")
            .arguments(2..=2)
            .planned_by(|call| of_like_arrays(call, |rows| distinct_where(rows, |is_in_other| !is_in_other))),
        Function::named("arrays_overlap").arguments(2..=2).planned_by(|call| {
            let (call, _) = call.unified()?;
            ensure_orderable(&call.element(0)?, call.name)?;
            call.infallible_or_null(Boolean, overlap)
        }),
        Function::named("array_min").alias("array_max").arguments(1..=1).planned_by(|call| {
            let (element, wants_least) = (call.element(0)?, call.name == "array_min");
            ensure_orderable(&element, call.name)?;
            call.infallible_or_null(element, move |rows| {
                let keys = keys(rows, 0)?;
                rows.pick(rows.items(0)?, |list: Items| {
                    let (present, key) = (list.filter(|at| keys.get(*at).is_some()), |at: &usize| keys.get(*at));
                    Ok(if wants_least { present.min_by_key(key) } else { present.rev().max_by_key(key) })
                })
            })
        }),
        Function::named("sort_array").arguments(1..=2).planned_by(|call| {
            let result = call.type_of(0);
            ensure_orderable(&call.element(0)?, call.name)?;
            call.or_default(1, Typed::literal(true, Boolean)?).cast_one(1, &Boolean)?.infallible(result, |rows| {
                let (keys, mut order) = (keys(rows, 0)?, Vec::new());
                rows.lists(picks(rows, 0)?, |out, (list, is_ascending): (Items, bool)| {
                    order.extend(list.map(|at| (keys.get(at), at)));
                    order.sort_by(|(left, _), (right, _)| if is_ascending { left.cmp(right) } else { right.cmp(left) });
                    out.extend(order.drain(..).map(|(_, at)| at))
                })
            })
        }),
        // With NULL last, as `array_sort` has it.
        Function::named("#sorted").arguments(1..=1).planned_by(|call| {
            of_like_arrays(call, |rows| {
                let (keys, mut order) = (keys(rows, 0)?, Vec::new());
                rows.lists(picks(rows, 0)?, |out, list: Items| {
                    order.extend(list.map(|at| (keys.get(at).is_none(), keys.get(at), at)));
                    order.sort_unstable();
                    out.extend(order.drain(..).map(|(.., at)| at))
                })
            })
        }),
    ]
}

/// The call with the array in its first argument and another argument cast to one item type, and the array's type.
pub(super) fn with_item(call: Call, position: usize) -> Result<(Call, DataType)> {
    let (element, item) = (call.element(0)?, call.type_of(position));
    if element.is_string() != item.is_string() && ![&element, &item].contains(&&DataType::Null) {
        return Err(Error::new(
            Class::DATATYPE_MISMATCH__ARRAY_FUNCTION_DIFF_TYPES,
            format!("{} got an array of {element} and a {item}", call.name),
        ));
    }
    let meet_as_float = [&element, &item].contains(&&DataType::Float) && (element.is_integral() || item.is_integral());
    let common = if meet_as_float && call.name != "array_contains" {
        DataType::Float
    } else {
        common_type_of([&element, &item], call.name, call.context())?
    };
    let result = DataType::array(common.clone());
    Ok((call.cast_one(0, &result)?.cast_one(position, &common)?, result))
}

fn searching(call: Call) -> Result<(Call, DataType)> {
    let (call, result) = with_item(call, 1)?;
    ensure_orderable(&call.type_of(1), call.name)?;
    Ok((call, result))
}

fn of_like_arrays(call: Call, kernel: fn(Rows) -> Result<ArrayRef>) -> Result<Typed> {
    let (call, common) = call.unified()?;
    ensure_orderable(&call.element(0)?, call.name)?;
    call.infallible(common, kernel)
}

fn keys(rows: Rows, position: usize) -> Result<Keys> {
    Keys::of(&rows.items(position)?)
}

fn items_and_sought(rows: Rows) -> Result<(Keys, Keys)> {
    Ok((keys(rows, 0)?, Keys::of(rows.array(1))?))
}

fn member_keys(rows: Rows, position: usize) -> Result<Keys> {
    Keys::of_members(&rows.items(position)?)
}

fn distinct(rows: Rows) -> Result<ArrayRef> {
    let keys = member_keys(rows, 0)?;
    let mut seen = Seen::default();
    rows.lists(picks(rows, 0)?, |out, list: Items| {
        seen.clear();
        out.extend(list.filter(|at| seen.insert(keys.get(*at))))
    })
}

fn union(rows: Rows) -> Result<ArrayRef> {
    let keys = [member_keys(rows, 0)?, member_keys(rows, 1)?];
    let mut seen = Seen::default();
    rows.lists(Picks::among([rows.items(0)?, rows.items(1)?]), |out, (left, right): (Items, Items)| {
        seen.clear();
        let both = left.map(|at| Pick(0, at)).chain(right.map(|at| Pick(1, at)));
        out.extend(both.filter(|Pick(side, at)| seen.insert(keys[*side].get(*at))))
    })
}

/// The items of an array as a set, which is built only once for a constant.
struct Members<'k> {
    keys: &'k Keys,
    list: Items,
    set: Seen<'k>,
}

impl<'k> Members<'k> {
    fn among(keys: &'k Keys) -> Self {
        Self { keys, list: 0..0, set: Seen::default() }
    }

    fn of(&mut self, list: Items) -> &Seen<'k> {
        if self.list != list {
            self.set.clear();
            for key in self.keys.within(list.clone()) {
                self.set.insert(key);
            }
            self.list = list;
        }
        &self.set
    }
}

/// The distinct items of the first array, by whether the second has them too.
fn distinct_where(rows: Rows, is_kept: fn(bool) -> bool) -> Result<ArrayRef> {
    let (keys, other_keys) = (member_keys(rows, 0)?, member_keys(rows, 1)?);
    let (mut seen, mut members) = (Seen::default(), Members::among(&other_keys));
    rows.lists(picks(rows, 0)?, |out, (list, other): (Items, Items)| {
        seen.clear();
        let other = members.of(other);
        out.extend(list.filter(|at| is_kept(other.contains(keys.get(*at))) && seen.insert(keys.get(*at))))
    })
}

/// NULL if only a NULL item could be common to both.
fn overlap(rows: Rows) -> Result<ArrayRef> {
    let (keys, other_keys) = (member_keys(rows, 0)?, member_keys(rows, 1)?);
    let mut members = Members::among(&other_keys);
    rows.map(|(list, other): (Items, Items)| {
        if list.is_empty() || other.is_empty() {
            return Some(false);
        }
        let other = members.of(other);
        let is_found = keys.within(list.clone()).any(|key| key.is_some() && other.contains(key));
        (is_found || !(other.contains(None) || keys.within(list).any(|key| key.is_none()))).then_some(is_found)
    })
}
