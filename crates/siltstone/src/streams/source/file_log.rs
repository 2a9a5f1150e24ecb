//! Which files of a folder a stream has taken, in the log that Spark keeps of them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use siltstone_log::Location;
use siltstone_rules::{Error, Result};

use super::file_home::RealNames;
use crate::streams::journal::{Journal, mismatch, number_of};

/// A file of the log with this ending repeats all before it.
const COMPACT: &str = ".compact";
const DEFAULT_INTERVAL: i64 = 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TakenFile {
    path: String,
    timestamp: i64,
    /// The number of the log's file that took it, which is not that of the stream's batch.
    batch_id: i64,
}

pub(super) struct FileLog {
    journal: Journal,
    taken: Vec<TakenFile>,
    /// Each file as a listing names it, with the number under which it was taken.
    seen: HashMap<Location, i64>,
    /// The number of the latest file of the log, or -1.
    pub latest: i64,
    /// Each so many files one is compact. Spark works that out from the names, and then looks for no others.
    interval: i64,
}

impl FileLog {
    pub async fn open(journal: Journal) -> Result<Self> {
        let names = journal.names().await?;
        let mut compact: Vec<_> = names.iter().filter_map(|name| number_of(name.strip_suffix(COMPACT)?)).collect();
        compact.sort_unstable();
        let latest = names.iter().filter_map(|name| number_of(name)).chain(compact.last().copied()).max().unwrap_or(-1);
        let interval = match compact[..] {
            [] => DEFAULT_INTERVAL.max(latest + 2),
            [only] => (DEFAULT_INTERVAL..=only).find(|interval| (only + 1) % interval == 0).unwrap_or(only + 1),
            [.., before, last] => (last - before).max(1),
        };
        let mut log = Self { journal, taken: Vec::new(), seen: HashMap::new(), latest, interval };
        let first = compact.last().copied();
        for number in first.unwrap_or(0)..=latest {
            let name = if first == Some(number) { format!("{number}{COMPACT}") } else { number.to_string() };
            for line in log.journal.required_lines(&name).await? {
                let file: TakenFile = log.journal.parsed(&name, Some(&line))?;
                log.seen.entry(Location::from_uri(&file.path)?).or_insert(file.batch_id);
                log.taken.push(file);
            }
        }
        Ok(log)
    }

    pub fn has(&self, file: &Location) -> bool {
        self.seen.contains_key(file)
    }

    /// Knows the files by their names in this listing, if they were read under another spelling of their folder.
    /// Refuses a source that has moved, or is a copy, since each file that was read would be new there.
    pub fn fit_to(&mut self, home: &Location, listed: &HashSet<Location>) -> Result<()> {
        let (mut names, real_home) = (RealNames::default(), home.real());
        let (mut unlisted, mut fits) = (HashMap::new(), false);
        for file in self.seen.keys() {
            if listed.contains(file) {
                fits = true;
                continue;
            }
            let real = names.of(file)?;
            fits |= file.is_within(home) || real.is_within(&real_home);
            unlisted.insert(real, file.clone());
        }
        for file in listed {
            if !unlisted.is_empty()
                && !self.has(file)
                && let Some(old) = unlisted.remove(&names.of(file)?)
                && let Some(number) = self.seen.remove(&old)
            {
                self.seen.insert(file.clone(), number);
                fits = true;
            }
        }
        let Some(last) = self.taken.last().filter(|_| !fits) else { return Ok(()) };
        let last = Location::from_uri(&last.path)?;
        Err(mismatch(&format!("it has read no file in {home}, but others such as {last}")).with_help(
            "files are known by their absolute paths, so moved or copied ones would be read again; read the old \
             folder, make its path a link to the new one, or give the stream a new checkpoint, with an empty sink or \
             with only unread files in the folder",
        ))
    }

    /// Those that were taken after the first number, up to the second.
    pub fn between(&self, after: i64, last: i64) -> HashSet<Location> {
        let files = self.seen.iter().filter(|(_, number)| after < **number && **number <= last);
        files.map(|(file, _)| file.clone()).collect()
    }

    /// Takes these files, each with its time, under the next number.
    pub async fn take(&mut self, files: Vec<(Location, i64)>) -> Result<()> {
        let (number, mut new) = (self.latest + 1, Vec::new());
        for (file, timestamp) in &files {
            new.push(TakenFile { path: java_uri(file), timestamp: *timestamp, batch_id: number });
        }
        let is_compact = (number + 1) % self.interval == 0;
        let (earlier, ending) = if is_compact { (&self.taken[..], COMPACT) } else { (&[][..], "") };
        let lines = earlier.iter().chain(&new).map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>();
        self.journal.add(&format!("{number}{ending}"), &lines.map_err(Error::wrap)?).await?;
        self.latest = number;
        self.taken.append(&mut new);
        self.seen.extend(files.into_iter().map(|(file, _)| (file, number)));
        let old = number - 3 * self.interval;
        if old >= 0 {
            self.journal.forget(&[format!("{old}{ending}")]).await;
        }
        Ok(())
    }
}

/// Spark knows a file by this text, so with any other escapes it would read the file again.
fn java_uri(file: &Location) -> String {
    let mut text = format!("{}/", file.origin());
    for letter in file.path().as_ref().chars() {
        let is_plain = match letter.is_ascii() {
            true => letter.is_ascii_alphanumeric() || "_-!.~'()*,;:$&+=/@".contains(letter),
            false => !letter.is_control() && !letter.is_whitespace(),
        };
        if is_plain {
            text.push(letter);
        } else {
            text.extend(letter.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    text
}
