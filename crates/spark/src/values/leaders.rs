//! The best row of each group so far, by a key whose bytes compare as the rows do.
//!
//! A batch is held as it came, and a group only notes where its row lies. Rows are copied when most have been beaten.

use std::cmp::Ordering;

use arrow::array::{BinaryArray, BooleanArray, BooleanBufferBuilder, RecordBatch};
use arrow::compute::{filter_record_batch, interleave_record_batch};
use arrow::error::ArrowError;

use super::sizes::size_of_rows;

/// So much of a key lies beside its group. It holds two numbers or times.
const HEAD_BYTES: usize = 24;
const MOST_HELD_PER_GROUP: usize = 4;
const MOST_COPIED_ROWS: usize = 8192;
const MOST_COPIED_BYTES: usize = 8 << 20;

#[derive(Clone, Copy)]
struct Leader {
    head: [u64; 3],
    part: u32,
    row: u32,
}

impl Leader {
    const NONE: Self = Self { head: [0; 3], part: u32::MAX, row: 0 };

    fn place(&self) -> Option<(usize, usize)> {
        (self.part != Self::NONE.part).then_some((self.part as usize, self.row as usize))
    }
}

pub struct Leaders {
    /// Whether a row takes the lead with a key that is less, equal or greater.
    wins: [bool; 3],
    leaders: Vec<Leader>,
    /// What follows the head of each group's key. It stays empty while no key is that long.
    tails: Vec<Vec<u8>>,
    longest_tail: usize,
    parts: Vec<RecordBatch>,
    rows_held: usize,
    bytes_held: usize,
}

/// The start of a key, filled up with zeros. `rest` runs on beyond the key, so that whole words can be read.
#[inline]
fn head_of(rest: &[u8], length: usize) -> [u64; 3] {
    let bytes = rest.first_chunk::<HEAD_BYTES>().copied().unwrap_or_else(|| {
        let mut padded = [0; HEAD_BYTES];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    let (words, _) = bytes.as_chunks::<8>();
    std::array::from_fn(|at| {
        let beyond = u64::MAX.checked_shr(8 * length.saturating_sub(8 * at).min(8) as u32).unwrap_or(0);
        u64::from_be_bytes(words[at]) & !beyond
    })
}

impl Leaders {
    /// `wins` says by a row's key, compared with the leader's, whether it takes the lead.
    pub fn new(wins: fn(Ordering) -> bool) -> Self {
        let wins = [Ordering::Less, Ordering::Equal, Ordering::Greater].map(wins);
        let (leaders, tails, parts) = Default::default();
        Self { wins, leaders, tails, longest_tail: 0, parts, rows_held: 0, bytes_held: 0 }
    }

    pub fn groups(&self) -> usize {
        self.leaders.len()
    }

    pub fn size(&self) -> usize {
        let tails = self.tails.len() * (size_of::<Vec<u8>>() + self.longest_tail.min(8 * HEAD_BYTES));
        self.leaders.capacity() * size_of::<Leader>() + tails + self.bytes_held
    }

    /// The keys are in Arrow's row format, where none is the start of another. Without keys, all rows are equal.
    pub fn offer(
        &mut self,
        rows: RecordBatch,
        keys: Option<&BinaryArray>,
        groups: &[usize],
        group_count: usize,
    ) -> Result<(), ArrowError> {
        self.leaders.resize(group_count, Leader::NONE);
        // These reads do not wait for each other, so they bring the leaders into the cache sooner than the loop would.
        std::hint::black_box(groups.iter().fold(0_u32, |all, group| all ^ self.leaders[*group].row));
        let (part, mut has_winner) = (self.parts.len() as u32, false);
        for (row, group) in groups.iter().copied().enumerate() {
            let (head, tail) = keys.map_or(([0; 3], &[][..]), |keys| {
                let (start, end) = (keys.value_offsets()[row] as usize, keys.value_offsets()[row + 1] as usize);
                let rest = &keys.value_data()[start..];
                (head_of(rest, end - start), rest.get(HEAD_BYTES..end - start).unwrap_or_default())
            });
            let leader = &mut self.leaders[group];
            let order = match head.cmp(&leader.head) {
                Ordering::Equal if !tail.is_empty() => tail.cmp(self.tails.get(group).map_or(&[][..], Vec::as_slice)),
                order => order,
            };
            if leader.place().is_none() || self.wins[(order as i8 + 1) as usize] {
                (*leader, has_winner) = (Leader { head, part, row: row as u32 }, true);
                if !tail.is_empty() {
                    self.tails.resize_with(group_count, Vec::new);
                    self.longest_tail = self.longest_tail.max(tail.len());
                    tail.clone_into(&mut self.tails[group]);
                }
            }
        }
        if has_winner {
            self.hold(rows);
        }
        if self.rows_held > MOST_HELD_PER_GROUP * group_count { self.drop_beaten_rows() } else { Ok(()) }
    }

    fn hold(&mut self, rows: RecordBatch) {
        self.rows_held += rows.num_rows();
        self.bytes_held += size_of_rows(&rows);
        self.parts.push(rows);
    }

    fn drop_beaten_rows(&mut self) -> Result<(), ArrowError> {
        let step = (MOST_COPIED_BYTES / (self.bytes_held / self.rows_held).max(1)).clamp(1, MOST_COPIED_ROWS);
        let (old, mut leaders) = (std::mem::take(&mut self.parts), std::mem::take(&mut self.leaders));
        let old: Vec<_> = old.iter().collect();
        (self.rows_held, self.bytes_held) = (0, 0);
        for some in leaders.chunks_mut(step) {
            let places: Vec<_> = some.iter().filter_map(Leader::place).collect();
            for (leader, row) in some.iter_mut().filter(|leader| leader.place().is_some()).zip(0..) {
                (leader.part, leader.row) = (self.parts.len() as u32, row);
            }
            self.hold(interleave_record_batch(&old, &places)?);
        }
        self.leaders = leaders;
        Ok(())
    }

    /// Takes out the first so many groups: whether each has a row, and those rows, if there are any.
    pub fn take_groups(&mut self, count: usize) -> Result<(Vec<bool>, Option<RecordBatch>), ArrowError> {
        let taken: Vec<_> = self.leaders.drain(..count).map(|leader| leader.place()).collect();
        self.tails.drain(..count.min(self.tails.len()));
        let (parts, places): (Vec<_>, Vec<_>) =
            (self.parts.iter().collect(), taken.iter().copied().flatten().collect());
        let rows = (!places.is_empty()).then(|| interleave_record_batch(&parts, &places)).transpose()?;
        if self.leaders.is_empty() {
            *self = Self { wins: self.wins, ..Self::new(Ordering::is_lt) };
        }
        Ok((taken.iter().map(Option::is_some).collect(), rows))
    }

    /// Each group's row, in no order.
    pub fn into_rows(self) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
        let unmarked = |rows: &RecordBatch| {
            let mut marks = BooleanBufferBuilder::new(rows.num_rows());
            marks.append_n(rows.num_rows(), false);
            marks
        };
        let mut marks: Vec<_> = self.parts.iter().map(unmarked).collect();
        self.leaders.iter().filter_map(Leader::place).for_each(|(part, row)| marks[part].set_bit(row, true));
        let marked = self.parts.into_iter().zip(marks);
        marked.map(|(rows, mut marks)| filter_record_batch(&rows, &BooleanArray::new(marks.finish(), None)))
    }
}
