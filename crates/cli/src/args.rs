//! The command line's arguments. The doc comments here are its `--help`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use siltstone::rules::secrets;

/// Write, evolve and alter Delta tables by Delta Spark's rules.
///
/// A TABLE is a path or URL if it has a `/`, and otherwise a name in the warehouse.
#[derive(Parser)]
#[command(name = "siltstone", version, max_term_width = 110)]
#[command(after_long_help = "Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 --check found changes.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

impl Arguments {
    /// The command line, unless it is wrong usage.
    pub fn checked(line: &[OsString]) -> Result<Self, clap::Error> {
        let arguments = Self::try_parse_from(line).map_err(|usage| without_secrets(usage, line))?;
        match &arguments.command {
            Command::OnTables(TableCommand::Write(write)) => write.contradiction(),
            _ => None,
        }
        .map_or(Ok(arguments), |problem| Err(Self::command().error(ErrorKind::ArgumentConflict, problem)))
    }
}

/// clap repeats what it cannot place, and that may be a secret that was typed apart from its name.
fn without_secrets(mut usage: clap::Error, line: &[OsString]) -> clap::Error {
    let words: Vec<_> = line.iter().map(|word| word.to_string_lossy()).collect();
    if words.iter().any(|word| secrets::quotable_part(&format!("{word}=")).is_some()) {
        let repeated = match usage.kind() {
            ErrorKind::UnknownArgument => ContextKind::InvalidArg,
            ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
            _ => ContextKind::InvalidValue,
        };
        usage.insert(repeated, ContextValue::String(secrets::REDACTED.to_owned()));
        usage.remove(ContextKind::Suggested);
    }
    usage
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Shared {
    /// The folder or URL of the named tables [default: ./spark-warehouse]
    #[arg(long, global = true, value_name = "DIR")]
    pub warehouse: Option<String>,
    /// A session setting, such as siltstone.memoryLimit=1g
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = pair)]
    pub conf: Vec<(String, String)>,
    /// Read and write rows on the cluster whose scheduler is at HOST:PORT
    #[arg(long, global = true, value_name = "ADDRESS")]
    pub cluster: Option<String>,
    /// How results are printed; json is one object a line
    #[arg(long, global = true, value_enum, default_value_t = Format::Table)]
    pub output: Format,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a PySpark job as spark-submit does, and exit with its status
    Submit(Submit),
    /// Start a Spark Connect server, and print its address
    Serve(Serve),
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    #[command(flatten)]
    OnTables(TableCommand),
}

#[derive(Subcommand)]
pub enum TableCommand {
    /// Write JSON, CSV or Parquet files to a table
    Write(Write),
    /// Run SQL statements; with neither TEXT nor a file, open a prompt
    Sql {
        /// Statements, separated by semicolons
        #[arg(conflicts_with = "file")]
        text: Option<String>,
        /// Read the statements from a file, or from standard input for -
        #[arg(short, long)]
        file: Option<PathBuf>,
        /// Print what each changing statement would do, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a table's rows
    Show {
        table: String,
        /// Read this version, not the latest
        #[arg(long, value_name = "N")]
        version: Option<u64>,
        /// Print at most this many rows [default: 20 as a table, all as CSV or JSON]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print a table's changes as they land: its change data feed if it has one, and else its new rows
    Follow(Follow),
    /// Print a table's columns
    Schema {
        table: String,
        /// Read this version, not the latest
        #[arg(long, value_name = "N")]
        version: Option<u64>,
        /// Print each version that changed the schema, the constraints or the protocol
        #[arg(long)]
        log: bool,
    },
    /// Print a table's commits, newest first
    History {
        table: String,
        /// Print at most this many commits
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print the ALTERs that bring the tables in line with a file of CREATE TABLE statements
    Migrate(Migrate),
    /// List the Delta and Parquet tables in a warehouse that Spark made, and with --apply give them their names
    Register {
        /// The folder or URL of Spark's warehouse
        folder: String,
        /// Register them as external tables; none of their files is changed
        #[arg(long)]
        apply: bool,
    },
    /// Check a table's log, checksums, files and statistics; exit with 1 on damage
    Doctor { table: String },
}

#[derive(Args)]
pub struct Write {
    /// A file, folder or glob of JSON, CSV or Parquet, or - for standard input
    pub source: String,
    /// A path or URL if it has a /, and otherwise a name in the warehouse
    pub table: String,
    /// What to do if the table exists
    #[arg(long, value_enum, ignore_case = true, default_value_t = Mode::Error)]
    pub mode: Mode,
    /// Add the data's new columns to the table
    #[arg(long)]
    pub merge_schema: bool,
    /// With --mode overwrite, replace the table's schema and partitioning too
    #[arg(long)]
    pub overwrite_schema: bool,
    /// Partition the table by these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub partition_by: Vec<String>,
    /// With --mode overwrite, replace only the rows that meet this SQL condition
    #[arg(long, value_name = "PREDICATE")]
    pub replace_where: Option<String>,
    /// A write option, such as rescuedDataColumn=_rescued
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub option: Vec<(String, String)>,
    /// An option for reading the source, such as dateFormat=dd/MM/yyyy
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub source_option: Vec<(String, String)>,
    /// The format of the table [default: delta]
    #[arg(long, ignore_case = true, value_parser = ["delta", "parquet"])]
    pub format: Option<String>,
    /// Print what the write would do, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Follow {
    /// A path or URL if it has a /, and otherwise a name in the warehouse
    pub table: String,
    /// Begin with this version [default: the next]
    #[arg(long, value_name = "N")]
    pub from_version: Option<u64>,
    /// Keep in this folder what has been printed, and go on from there
    #[arg(long, value_name = "DIR")]
    pub checkpoint: Option<String>,
    /// Exit at the version that is the latest now
    #[arg(long)]
    pub available_now: bool,
    /// An option of the stream, such as skipChangeCommits=true
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub option: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Serve {
    /// Any other than this machine's loopback needs TLS
    #[arg(long, default_value = "127.0.0.1")]
    pub host: String,
    /// 0 picks a free port
    #[arg(long, default_value_t = 15002)]
    pub port: u16,
    /// What clients must send. Other users can see it here, but not in SPARK_CONNECT_AUTHENTICATE_TOKEN [default: made up]
    #[arg(long)]
    pub token: Option<String>,
    /// The server's certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
}

#[derive(Args)]
pub struct Submit {
    /// Print the plan of each write, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Python files and archives that the job and its functions import
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub py_files: Vec<String>,
    /// What spark-submit needs to start JVMs. It is accepted, and has no effect
    #[arg(long, hide = true, aliases = JVM_OPTIONS)]
    pub master: Vec<String>,
    /// The script, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "JOB.py [ARGS]")]
    pub job: Vec<OsString>,
}

const JVM_OPTIONS: [&str; 12] = [
    "deploy-mode",
    "driver-cores",
    "driver-memory",
    "exclude-packages",
    "executor-cores",
    "executor-memory",
    "jars",
    "name",
    "num-executors",
    "packages",
    "repositories",
    "total-executor-cores",
];

#[derive(Args)]
pub struct Migrate {
    /// A file of CREATE TABLE statements, or - for standard input
    pub file: PathBuf,
    /// Make the changes, in one commit for each table unless its catalog needs more
    #[arg(long)]
    pub apply: bool,
    /// Allow changes that drop something
    #[arg(long)]
    pub allow_drop: bool,
    /// Exit with 3 if there is any change to make
    #[arg(long, conflicts_with = "apply")]
    pub check: bool,
    /// Only print the changes, even with --apply
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    #[value(alias = "errorifexists")]
    Error,
    Append,
    Overwrite,
    Ignore,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.to_owned())),
        _ => Err("it must be KEY=VALUE"),
    }
}
