//! One Python process, and the frames on its pipes: a tag byte, a little-endian u64 length and a payload.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex};

use arrow::array::RecordBatch;
use siltstone_plan::Code;
use siltstone_rules::{Error, Result};
use siltstone_spark::portable::{decode_batch, encode_batch};

use super::failed;
use crate::errors::locked;

/// It ends when it is dropped.
pub(super) struct Process(Mutex<Child>);

impl Process {
    pub fn kill(&self) {
        locked(&self.0).kill().ok();
    }

    pub fn is_alive(&self) -> bool {
        matches!(locked(&self.0).try_wait(), Ok(None))
    }

    fn end(&self) -> io::Result<std::process::ExitStatus> {
        self.kill();
        locked(&self.0).wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end().ok();
    }
}

pub(super) struct Worker {
    pub process: Arc<Process>,
    input: ChildStdin,
    output: ChildStdout,
    /// The function of its latest task, which need not be sent again.
    loaded: Option<Code>,
}

pub(super) enum Reply {
    NeedsInput,
    Rows(RecordBatch),
    Done,
}

impl Worker {
    pub fn start(program: &str) -> Result<Self> {
        let mut command = Command::new(program);
        command.args(["-m", "siltstone.spark.worker"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        // Ctrl-C in a notebook or a terminal is for the client, which then interrupts the work.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let started = command.spawn();
        let mut child = started
            .map_err(|error| failed(format!("cannot start {program}: {error}; name a Python in PYSPARK_PYTHON")))?;
        let (input, output) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| Error::internal("Python has no pipes"))?;
        Ok(Self { process: Arc::new(Process(child.into())), input, output, loaded: None })
    }

    pub fn begin(&mut self, task: &str, code: &Code) -> Result<()> {
        let is_loaded = self.loaded.replace(code.clone()).is_some_and(|loaded| loaded == *code);
        self.send(b'T', task.as_bytes())?;
        self.send(b'P', if is_loaded { &[] } else { &code.pickle })
    }

    /// The next batch of its input, or nothing at the end.
    pub fn give(&mut self, batch: Option<&RecordBatch>) -> Result<()> {
        match batch {
            Some(batch) => self.send(b'B', &encode_batch(batch)?),
            None => self.send(b'E', &[]),
        }
    }

    pub fn reply(&mut self) -> Result<Reply> {
        match self.receive().map_err(|_| self.lost())? {
            (b'N', _) => Ok(Reply::NeedsInput),
            (b'B', batch) => decode_batch(batch).map(Reply::Rows),
            (b'D', _) => Ok(Reply::Done),
            (b'X', traceback) => Err(failed(String::from_utf8_lossy(&traceback).into_owned())),
            _ => Err(self.lost()),
        }
    }

    fn send(&mut self, tag: u8, payload: &[u8]) -> Result<()> {
        let head = [&[tag][..], &(payload.len() as u64).to_le_bytes()].concat();
        self.input.write_all(&head).and_then(|()| self.input.write_all(payload)).map_err(|_| self.lost())
    }

    fn receive(&mut self) -> io::Result<(u8, Vec<u8>)> {
        let (mut head, mut payload) = ([0; 9], Vec::new());
        self.output.read_exact(&mut head)?;
        let [tag, length @ ..] = head;
        let length = u64::from_le_bytes(length);
        let is_whole =
            b"NBDX".contains(&tag) && (&mut self.output).take(length).read_to_end(&mut payload)? as u64 == length;
        if is_whole { Ok((tag, payload)) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn lost(&self) -> Error {
        let status = self.process.end().map_or_else(|error| error.to_string(), |status| status.to_string());
        let name = self.loaded.as_ref().map_or("a function", |code| &code.name);
        failed(format!(
            "the Python process that ran {name} ended unexpectedly ({status}). The server's standard error may say why. \
             That Python, which PYSPARK_PYTHON can name, needs Siltstone's package with its extra `spark`."
        ))
    }
}
