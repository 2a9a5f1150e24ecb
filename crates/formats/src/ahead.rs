//! Lets other threads parse the pieces of a file that lie ahead of its reader.
//!
//! Only a parser that comes from the top of a file knows where a record starts. So a piece is parsed on a guess: that
//! it starts with a record, and with the parser in its present state. The result counts only if the reader then
//! arrives at the piece in just that way, and the piece ended between records and without an error. Otherwise the
//! reader parses the piece itself. Rows and errors are therefore those of one thread.

use std::collections::VecDeque;
use std::mem::replace;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

use siltstone_rules::Result;

use crate::text::{Boundary, PieceSize, TextWindow};

const PIECES_PER_THREAD: usize = 2;
const STACK_BYTES: usize = 8 << 20;

/// How one file is shared out among threads.
#[derive(Clone, Copy, Debug)]
pub struct Sharing {
    pub threads: usize,
    /// The most that one thread takes at a time.
    pub piece_lines: usize,
    pub piece_bytes: usize,
}

impl Sharing {
    pub fn among(threads: usize) -> Self {
        Self { threads, piece_lines: 8192, piece_bytes: 2 << 20 }
    }
}

/// What a parser carries from one record to the next.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Carry {
    /// The line on which the JSON array opened whose items are being read.
    pub(crate) array_line: Option<u64>,
    /// Whether some JSON record has spanned lines, so that the next line may not start a new one.
    pub(crate) spans_lines: bool,
    /// The furthest line that the parse of a record has reached, and how many have since started above it and left
    /// their line.
    pub(crate) furthest_line: u64,
    pub(crate) rereads: u32,
}

/// A parser of records over a window.
pub(crate) trait Records: Sized + Send + 'static {
    /// Passes the record that was handed out last.
    fn between_records(&mut self) -> &mut TextWindow;

    fn boundary(&self) -> Boundary;

    fn carry(&mut self) -> &mut Carry;

    /// A parser of the same kind, which carries nothing yet.
    fn fork(&self, window: TextWindow) -> Self;

    /// A parser of a copy of the first records that are left.
    fn head(&mut self, sharing: Sharing) -> Option<Self> {
        let boundary = self.boundary();
        let window = self.between_records().head(sharing.piece_bytes, boundary)?;
        let mut fork = self.fork(window);
        *fork.carry() = *self.carry();
        Some(fork)
    }
}

/// Without what no longer matters.
fn carry_of(records: &mut impl Records) -> Carry {
    let (line, carry) = (records.between_records().line(), *records.carry());
    if line < carry.furthest_line { carry } else { Carry { furthest_line: 0, rereads: 0, ..carry } }
}

type Work<R, T> = Arc<dyn Fn(&mut R) -> Result<T> + Send + Sync>;
/// A piece's parser, and where its result goes. A failure sends nothing.
type Job<R, T> = (R, Sender<(T, Carry)>);

/// The threads of one file. They end when it is dropped.
pub(crate) struct Ahead<R, T> {
    threads: usize,
    size: PieceSize,
    work: Work<R, T>,
    jobs: Option<Sender<Job<R, T>>>,
    /// For each piece ahead of the window, what it was taken to start with.
    pending: VecDeque<(Carry, Receiver<(T, Carry)>)>,
    has_begun: bool,
    can_cut: bool,
}

impl<R: Records, T: Send + 'static> Ahead<R, T> {
    /// `work` takes all the records of a piece.
    pub(crate) fn new(sharing: Sharing, work: impl Fn(&mut R) -> Result<T> + Send + Sync + 'static) -> Self {
        Self {
            threads: sharing.threads,
            size: PieceSize { lines: sharing.piece_lines.max(1), bytes: sharing.piece_bytes.max(1) },
            work: Arc::new(work),
            jobs: None,
            pending: VecDeque::new(),
            has_begun: false,
            can_cut: true,
        }
    }

    /// The result of the piece that comes next, which `records` then skips. With none, the caller reads on by itself.
    pub(crate) fn take(&mut self, records: &mut R, accepts: impl FnOnce(&T) -> bool) -> Option<T> {
        // The first record shows what the others will start with.
        if self.threads < 2 || !replace(&mut self.has_begun, true) {
            return None;
        }
        let window = records.between_records();
        let ahead = window.pieces_ahead();
        let is_ready = if ahead == 0 { window.is_worth_cutting(self.size) } else { window.rest().is_empty() };
        if !is_ready {
            return None;
        }
        self.pending.drain(..self.pending.len() - ahead);
        let carry = carry_of(records);
        // What a bad record has read ahead into must stay in one window.
        if carry.furthest_line > 0 {
            return None;
        }
        while self.can_cut && self.pending.len() < self.threads * PIECES_PER_THREAD {
            self.can_cut = self.hand_out(records, carry).is_some();
        }
        let (_, results) = self.pending.front().filter(|(assumed, _)| *assumed == carry)?;
        let (result, carry) = results.recv().ok().filter(|(result, _)| accepts(result))?;
        self.pending.pop_front();
        records.between_records().skip_piece();
        *records.carry() = carry;
        Some(result)
    }

    fn hand_out(&mut self, records: &mut R, carry: Carry) -> Option<()> {
        let boundary = records.boundary();
        let window = records.between_records().cut(self.size, boundary)?;
        let (mut fork, (reply, results)) = (records.fork(window), mpsc::channel());
        *fork.carry() = carry;
        self.pending.push_back((carry, results));
        let jobs = self.jobs.get_or_insert_with(|| start(self.threads, &self.work));
        jobs.send((fork, reply)).ok()
    }
}

/// If no thread can be had, no job can be sent, and the reader does all the work.
fn start<R: Records, T: Send + 'static>(threads: usize, work: &Work<R, T>) -> Sender<Job<R, T>> {
    let (sender, jobs) = mpsc::channel::<Job<R, T>>();
    let jobs = Arc::new(Mutex::new(jobs));
    for _ in 0..threads {
        let (jobs, work) = (jobs.clone(), work.clone());
        let run = move || {
            let next = || jobs.lock().ok()?.recv().ok();
            while let Some((mut records, reply)) = next() {
                if let Ok(result) = work(&mut records) {
                    _ = reply.send((result, carry_of(&mut records)));
                }
            }
        };
        _ = thread::Builder::new().name("siltstone-parse".to_owned()).stack_size(STACK_BYTES).spawn(run);
    }
    sender
}
