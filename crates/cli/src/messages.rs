//! What goes to standard error: errors, warnings, notes and the progress bar. Also the colours of a diff.

use std::io::{IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use siltstone::Error;
use siltstone_formats::output::escape_controls;

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();
const HELP: Style = AnsiColor::Cyan.on_default().bold();

static BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub fn error(error: &Error) {
    let mut text = format!("{ERROR}error[{}]{ERROR:#}: {}\n", escape_controls(error.class()), escaped(error.message()));
    if let Some(details) = error.details() {
        text += &format!("\n{}\n\n", coloured(details));
    }
    if let Some(help) = error.help() {
        text += &format!("{HELP}help{HELP:#}: {}\n", escaped(help));
    }
    print(&text);
}

pub fn warning(message: &str) {
    print(&format!("{WARNING}warning{WARNING:#}: {}\n", escaped(message)));
}

pub fn note(message: &str) {
    print(&format!("{}\n", escaped(message)));
}

/// A note for someone who is watching, and not for a log.
pub fn aside(message: &str) {
    if std::io::stderr().is_terminal() {
        note(message);
    }
}

fn print(text: &str) {
    // There is nowhere left to report a failure to write here.
    let write = || drop(anstream::stderr().write_all(text.as_bytes()));
    match &*bar() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Text of several lines, without any other control character.
pub fn escaped(text: &str) -> String {
    text.lines().map(escape_controls).collect::<Vec<_>>().join("\n")
}

/// Escapes text, and colours its lines by their signs: `+` is added, `-` is removed, `~` is changed, `?` is unknown.
pub fn coloured(text: &str) -> String {
    let line = |line: &str| {
        let style = match line.split_whitespace().next().unwrap_or_default() {
            "+" => AnsiColor::Green.on_default(),
            "-" => AnsiColor::Red.on_default(),
            "~" => AnsiColor::Yellow.on_default(),
            "?" => Style::new().dimmed(),
            "help:" => AnsiColor::Cyan.on_default(),
            word if word.starts_with("error") => ERROR,
            _ => Style::new(),
        };
        format!("{style}{}{style:#}", escape_controls(line))
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn bar() -> MutexGuard<'static, Option<ProgressBar>> {
    BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows that work is going on, until it is dropped. Nothing is drawn unless standard error is a terminal.
pub struct Progress(());

impl Progress {
    pub fn start() -> Self {
        let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if !spinner.is_hidden() {
            spinner.set_style(style("{spinner} {elapsed}"));
            spinner.enable_steady_tick(Duration::from_millis(100));
            *bar() = Some(spinner);
        }
        Self(())
    }

    pub fn update(progress: siltstone::Progress) {
        let Some(bar) = &*bar() else { return };
        if bar.position() == 0 || bar.length() != progress.expected_rows {
            bar.set_style(style(match progress.expected_rows {
                Some(_) => "{spinner} {elapsed} [{bar:30}] {human_pos} of {human_len} rows, {msg}",
                None => "{spinner} {elapsed} {human_pos} rows, {msg}",
            }));
            progress.expected_rows.map_or_else(|| bar.unset_length(), |rows| bar.set_length(rows));
        }
        bar.set_message(format!("{} in finished files", HumanBytes(progress.bytes)));
        bar.set_position(progress.rows);
    }

    /// Makes way for results.
    pub fn clear() {
        if let Some(bar) = bar().take() {
            bar.finish_and_clear();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        Self::clear();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner()).progress_chars("=> ")
}
