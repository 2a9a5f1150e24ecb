//! The commonest [`Fold`]s for all groups at once: those that pick one of a group's values, and those that collect them.
//!
//! The values stay in Arrow's arrays. A group's state is its result so far, an array.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, BooleanArray, ListArray, RecordBatch, UInt64Array, new_empty_array,
};
use arrow::buffer::OffsetBuffer;
use arrow::compute::{concat, filter, take};
use arrow::datatypes::{DataType as Arrow, Field, FieldRef, Schema};
use arrow::row::{RowConverter, SortField};
use datafusion::common::internal_err;
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_plan::aggregates::group_values::{GroupValues, new_group_values};
use datafusion::physical_plan::aggregates::order::GroupOrdering;

use super::fold::{Fold, Keep};
use crate::errors::external;
use crate::expression::comparison::with_canonical_floats;
use crate::values::leaders::Leaders;
use crate::values::sizes::size_of_values;

/// What the groups keep.
trait Kept: Send {
    /// Each value belongs to the group at its position.
    fn add(&mut self, values: ArrayRef, groups: &[usize], group_count: usize) -> Result<()>;

    /// Takes out some groups: how many values each has, and all those values, if there are any.
    fn take(&mut self, groups: EmitTo) -> Result<(Vec<usize>, Option<ArrayRef>)>;

    fn size(&self) -> usize;
}

impl Fold {
    pub(super) fn serves_groups(&self) -> bool {
        !self.is_filtered && (matches!(self.keep, Keep::All | Keep::Distinct) || winning(self.keep).is_some())
    }

    pub(super) fn start_for_groups(&self) -> Result<Box<dyn GroupsAccumulator>> {
        let Arrow::List(item) = self.list() else { return internal_err!("an array is no list") };
        let kept: Box<dyn Kept> = match winning(self.keep) {
            Some(wins) => Box::new(Picked { keep: self.keep, leaders: Leaders::new(wins) }),
            None => {
                let pair =
                    [Field::new("group", Arrow::UInt64, false), Field::new("value", item.data_type().clone(), true)];
                let pairs = || new_group_values(Schema::new(pair.to_vec()).into(), &GroupOrdering::None);
                Box::new(Collected {
                    seen: (self.keep == Keep::Distinct).then(pairs).transpose()?,
                    ..Default::default()
                })
            }
        };
        Ok(Box::new(GroupedFold { item, kept }))
    }
}

/// For a fold that picks one value: how a later one must compare with it to take its place.
fn winning(keep: Keep) -> Option<fn(Ordering) -> bool> {
    match keep {
        Keep::First | Keep::Least => Some(Ordering::is_lt),
        Keep::Greatest => Some(Ordering::is_gt),
        Keep::Last | Keep::LeastKeys(1) => Some(Ordering::is_le),
        Keep::GreatestKeys(1) => Some(Ordering::is_ge),
        _ => None,
    }
}

struct Picked {
    keep: Keep,
    leaders: Leaders,
}

/// Bytes that compare as Spark compares the values.
fn sort_keys(values: &ArrayRef) -> Result<BinaryArray> {
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    Ok(converter.convert_columns(&[with_canonical_floats(values).map_err(external)?])?.try_into_binary()?)
}

impl Kept for Picked {
    fn add(&mut self, values: ArrayRef, groups: &[usize], group_count: usize) -> Result<()> {
        let keys = match self.keep {
            Keep::First | Keep::Last => None,
            Keep::Least | Keep::Greatest => Some(sort_keys(&values)?),
            _ => Some(sort_keys(values.as_struct().column(0))?),
        };
        let rows = RecordBatch::try_from_iter_with_nullable([("value", values, true)])?;
        Ok(self.leaders.offer(rows, keys.as_ref(), groups, group_count)?)
    }

    fn take(&mut self, groups: EmitTo) -> Result<(Vec<usize>, Option<ArrayRef>)> {
        let count = if let EmitTo::First(count) = groups { count } else { self.leaders.groups() };
        let (has_value, rows) = self.leaders.take_groups(count)?;
        Ok((has_value.into_iter().map(usize::from).collect(), rows.map(|rows| rows.column(0).clone())))
    }

    fn size(&self) -> usize {
        self.leaders.size()
    }
}

/// The values in the order in which they came. They are sorted into their groups at the end.
#[derive(Default)]
struct Collected {
    parts: Vec<ArrayRef>,
    bytes_held: usize,
    /// Of each value.
    groups: Vec<usize>,
    group_count: usize,
    /// Each pair of a group and a value, where a value counts once.
    seen: Option<Box<dyn GroupValues>>,
}

/// The values that a mask marks, and their groups.
fn marked(values: &ArrayRef, groups: &[usize], mask: &BooleanArray) -> Result<(ArrayRef, Vec<usize>)> {
    let groups = groups.iter().zip(mask).filter(|(_, is_marked)| *is_marked == Some(true)).map(|(group, _)| *group);
    Ok((filter(values.as_ref(), mask)?, groups.collect()))
}

impl Collected {
    fn hold(&mut self, values: ArrayRef, groups: &[usize]) {
        self.bytes_held += size_of_values(&values);
        self.parts.push(values);
        self.groups.extend_from_slice(groups);
    }
}

impl Kept for Collected {
    fn add(&mut self, values: ArrayRef, groups: &[usize], group_count: usize) -> Result<()> {
        self.group_count = group_count;
        let Some(seen) = &mut self.seen else {
            self.hold(values, groups);
            return Ok(());
        };
        let numbers: ArrayRef = Arc::new(UInt64Array::from_iter_values(groups.iter().map(|group| *group as u64)));
        let (known, mut pairs) = (seen.len(), Vec::new());
        seen.intern(&[numbers, with_canonical_floats(&values).map_err(external)?], &mut pairs)?;
        let mut is_waiting = vec![true; seen.len() - known];
        let is_new: Vec<bool> =
            pairs.iter().map(|pair| *pair >= known && std::mem::take(&mut is_waiting[*pair - known])).collect();
        let (values, groups) = marked(&values, groups, &BooleanArray::from(is_new))?;
        self.hold(values, &groups);
        Ok(())
    }

    fn take(&mut self, groups: EmitTo) -> Result<(Vec<usize>, Option<ArrayRef>)> {
        let count = if let EmitTo::First(count) = groups { count } else { self.group_count };
        let Self { parts, groups, group_count, mut seen, .. } = std::mem::take(self);
        seen.iter_mut().for_each(|seen| seen.clear_shrink(0));
        (self.seen, self.group_count) = (seen, group_count - count);
        let mut lengths = vec![0; count];
        if groups.is_empty() {
            return Ok((lengths, None));
        }
        let all = concat(&parts.iter().map(|part| part.as_ref()).collect::<Vec<&dyn Array>>())?;
        drop(parts);
        groups.iter().filter(|group| **group < count).for_each(|group| lengths[*group] += 1);
        let mut total = 0;
        let mut next: Vec<usize> = lengths
            .iter()
            .map(|length| {
                total += *length;
                total - *length
            })
            .collect();
        let mut sorted = vec![0_u64; total];
        for (position, group) in groups.iter().enumerate().filter(|(_, group)| **group < count) {
            sorted[next[*group]] = position as u64;
            next[*group] += 1;
        }
        if total < groups.len() {
            let stays: Vec<bool> = groups.iter().map(|group| *group >= count).collect();
            let (values, later) = marked(&all, &groups, &BooleanArray::from(stays))?;
            self.add(values, &later.iter().map(|group| group - count).collect::<Vec<_>>(), group_count - count)?;
        }
        Ok((lengths, Some(take(all.as_ref(), &UInt64Array::from(sorted), None)?)))
    }

    fn size(&self) -> usize {
        self.bytes_held + self.groups.capacity() * size_of::<usize>() + self.seen.as_ref().map_or(0, |seen| seen.size())
    }
}

struct GroupedFold {
    item: FieldRef,
    kept: Box<dyn Kept>,
}

impl GroupedFold {
    fn lists(&self, lengths: impl IntoIterator<Item = usize>, items: ArrayRef) -> Result<ArrayRef> {
        if i32::try_from(items.len()).is_err() {
            return Err(external(crate::errors::result_too_large()));
        }
        Ok(Arc::new(ListArray::try_new(self.item.clone(), OffsetBuffer::from_lengths(lengths), items, None)?))
    }
}

impl GroupsAccumulator for GroupedFold {
    fn update_batch(
        &mut self,
        inputs: &[ArrayRef],
        groups: &[usize],
        counted: Option<&BooleanArray>,
        group_count: usize,
    ) -> Result<()> {
        match counted.filter(|counted| counted.true_count() < counted.len()) {
            None => self.kept.add(inputs[0].clone(), groups, group_count),
            Some(counted) => {
                let (values, groups) = marked(&inputs[0], groups, counted)?;
                self.kept.add(values, &groups, group_count)
            }
        }
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], group_count: usize) -> Result<()> {
        let lists = states[0].as_list::<i32>();
        let lengths = lists.offsets().lengths();
        let groups: Vec<usize> =
            groups.iter().zip(lengths).flat_map(|(group, length)| std::iter::repeat_n(*group, length)).collect();
        self.kept.add(lists.values().slice(lists.value_offsets()[0] as usize, groups.len()), &groups, group_count)
    }

    fn evaluate(&mut self, groups: EmitTo) -> Result<ArrayRef> {
        let (lengths, items) = self.kept.take(groups)?;
        self.lists(lengths, items.unwrap_or_else(|| new_empty_array(self.item.data_type())))
    }

    fn state(&mut self, groups: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(groups)?])
    }

    fn convert_to_state(&self, inputs: &[ArrayRef], counted: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        Ok(vec![match counted {
            None => self.lists(std::iter::repeat_n(1, inputs[0].len()), inputs[0].clone())?,
            Some(counted) => {
                let lengths = counted.iter().map(|is_counted| usize::from(is_counted == Some(true)));
                self.lists(lengths, filter(inputs[0].as_ref(), counted)?)?
            }
        }])
    }

    fn size(&self) -> usize {
        self.kept.size()
    }
}
