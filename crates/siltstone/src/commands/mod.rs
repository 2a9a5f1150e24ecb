//! Runs statements. Each command has a file or a folder of its own.

pub(crate) mod alter;
mod catalog;
pub(crate) mod create;
mod describe;
mod insert;
pub(crate) mod maintenance;
pub(crate) mod rows;
pub(crate) mod save;
mod settings;
mod show;
pub(crate) mod show_create;
pub(crate) mod views;

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_rules::{Error, Result};
use siltstone_spark::Frame;
use siltstone_sql::{CatalogCommand, Command, Maintenance, RowChange};

use crate::frame::DataFrame;
use crate::outcome::Outcome;
use crate::resolve::label;
use crate::run::{self, Mode, Run};
use crate::session::Session;
use crate::{files, results};

pub(crate) async fn execute(session: &Session, command: Command) -> Result<DataFrame> {
    let (mode, command) = match &command {
        Command::Explain(explained) => (Mode::Dry, &**explained),
        command => (Mode::Real, command),
    };
    if subject(command).is_none() {
        let frame =
            if mode == Mode::Dry { explain_query(session, command).await? } else { answer(session, command).await? };
        return Ok(DataFrame::new(session.clone(), frame));
    }
    result_of(session, change(session, mode, command).await?)
}

/// What a changing statement returns: its plan after a dry run, and else its own rows.
pub(crate) fn result_of(session: &Session, outcome: Outcome) -> Result<DataFrame> {
    let frame = match (outcome.plan(), &outcome.rows) {
        (Some(plan), _) => results::of_text(["plan"], &[[Some(plan.to_string())]])?,
        (None, Some(rows)) => rows.clone(),
        (None, None) => results::nothing()?,
    };
    Ok(DataFrame::new(session.clone(), frame).with_outcome(outcome))
}

/// A statement that changes no table.
async fn answer(session: &Session, command: &Command) -> Result<Frame> {
    let run = session.start()?;
    match command {
        Command::Query(query) => run.planner().query(query).await,
        Command::Show(show) => show::run(&run, show).await,
        Command::ShowCreateTable(table) => show_create::run(&run, table).await,
        Command::Setting(setting) => settings::run(session, setting),
        Command::Catalog(command) => views::run(&run, command).await.and_then(|()| results::nothing()),
        Command::Maintenance(command) if let Maintenance::History(history) = &**command => {
            maintenance::history(&run, history).await
        }
        _ => Err(Error::internal("a statement that changes a table was run as a query")),
    }
}

async fn explain_query(session: &Session, command: &Command) -> Result<Frame> {
    let Command::Query(query) = command else {
        return Err(Error::unsupported("EXPLAIN takes a query, or a statement that changes a table"));
    };
    let run = session.start()?;
    let plan = run.physical(&run.planner().query(query).await?.plan).await?;
    results::of_text(
        ["plan"],
        &[[Some(datafusion::physical_plan::displayable(plan.as_ref()).indent(false).to_string())]],
    )
}

/// What a changing statement is about, and its name until it knows a better one.
fn subject(command: &Command) -> Option<(String, &'static str)> {
    let (table, operation) = match command {
        Command::CreateTable(create) => (&create.table, "CREATE TABLE"),
        Command::CreateTableLike(create) => (&create.table, "CREATE TABLE"),
        Command::Clone(clone) => (&clone.table, "CLONE"),
        Command::Insert(insert) => (&insert.table, "WRITE"),
        Command::Alter(alter) => (&alter.table, "ALTER TABLE"),
        Command::Convert(convert) => (&convert.table, "CONVERT"),
        Command::CopyInto(copy) => (&copy.table, "COPY INTO"),
        Command::Catalog(CatalogCommand::DropTable { table, .. }) => (table, "DROP TABLE"),
        Command::Catalog(CatalogCommand::TruncateTable(table)) => (table, "TRUNCATE"),
        Command::Catalog(CatalogCommand::CreateDatabase(create)) => {
            return Some((create.name.clone(), "CREATE DATABASE"));
        }
        Command::Catalog(CatalogCommand::DropDatabase { name, .. }) => return Some((name.clone(), "DROP DATABASE")),
        Command::Rows(change) => match &**change {
            RowChange::Delete(delete) => (&delete.table, "DELETE"),
            RowChange::Update(update) => (&update.table, "UPDATE"),
            RowChange::Merge(merge) => (&merge.table, "MERGE"),
        },
        Command::Maintenance(command) => match &**command {
            Maintenance::Restore(restore) => (&restore.table, "RESTORE"),
            Maintenance::Optimize(optimize) => (&optimize.table, "OPTIMIZE"),
            Maintenance::Reorg(reorg) => (&reorg.table, "REORG"),
            Maintenance::Vacuum(vacuum) => (&vacuum.table, "VACUUM"),
            Maintenance::Generate(generate) => (&generate.table, "GENERATE"),
            Maintenance::History(_) => return None,
        },
        _ => return None,
    };
    Some((label(table), operation))
}

pub(crate) async fn change(session: &Session, mode: Mode, command: &Command) -> Result<Outcome> {
    let (table, operation) = subject(command).ok_or_else(|| Error::internal("a query was run as a change"))?;
    run::change(session, mode, (&table, operation), |run| dispatch(run, command)).await
}

/// Boxed, so that no caller's future holds the state of every command.
fn dispatch(run: Run, command: &Command) -> BoxFuture<'_, Result<Outcome>> {
    match command {
        Command::CreateTable(statement) => create::run(run, statement).boxed(),
        Command::CreateTableLike(statement) => create::like(run, statement).boxed(),
        Command::Clone(statement) => maintenance::clone(run, statement).boxed(),
        Command::Insert(statement) => insert::run(run, statement).boxed(),
        Command::Alter(statement) => alter::run(run, statement).boxed(),
        Command::Convert(statement) => files::convert(run, statement).boxed(),
        Command::CopyInto(statement) => files::copy_into(run, statement).boxed(),
        Command::Catalog(CatalogCommand::TruncateTable(table)) => rows::truncate(run, table).boxed(),
        Command::Catalog(statement) => catalog::run(run, statement).boxed(),
        Command::Rows(statement) => rows::run(run, statement).boxed(),
        Command::Maintenance(statement) => maintenance::run(run, statement).boxed(),
        _ => async { Err(Error::internal("a query was run as a change")) }.boxed(),
    }
}
