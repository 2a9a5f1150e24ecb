//! Plans statements. Each command has a file or a folder of its own, whose `plan` gives a [`Change`].

pub(crate) mod alter;
mod catalog;
mod convert;
pub(crate) mod create;
pub(crate) mod describe;
mod functions;
mod insert;
pub(crate) mod listing;
pub(crate) mod load;
pub(crate) mod maintenance;
mod partitions;
pub(crate) mod rows;
mod session;
mod settings;
mod show;
pub(crate) mod show_create;
mod show_functions;
mod stored_views;
mod variables;
pub(crate) mod views;
pub(crate) mod write;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_plan::{CatalogCommand, Command, Maintenance, RowChange};
use siltstone_rules::{Error, Result};
use siltstone_spark::{Dataset, Frame};
use siltstone_sql::Parameters;

use crate::change::Change;
use crate::outcome::Outcome;
use crate::resolve::{Resolver, label};
use crate::results;
use crate::statement::{RunMode, SessionCore};

/// What a statement gives.
pub(crate) enum Answer {
    Rows(Dataset),
    Changed(Box<Outcome>),
}

/// An IDENTIFIER clause can read the session's variables.
pub(crate) fn parse(session: &SessionCore, text: &str, parameters: &Parameters) -> Result<Command> {
    siltstone_sql::parse_statement_with(text, parameters, &|name| session.resolver()?.analyzer().identifier(name))
}

pub(crate) fn execute(session: &Arc<SessionCore>, command: Command) -> BoxFuture<'_, Result<Answer>> {
    Box::pin(async move {
        let command = match command {
            Command::ExecuteImmediate(written) => Box::pin(variables::immediate_statement(session, *written)).await?,
            other => other,
        };
        let (mode, command) = match &command {
            Command::Explain(explained) => (RunMode::DryRun, &**explained),
            command => (RunMode::Apply, command),
        };
        let is_temporary =
            matches!(command, Command::Catalog(command) if session::is_about_temporary_object(session, command));
        Ok(match (subject(command).filter(|_| !is_temporary), mode) {
            (Some(_), _) => Answer::Changed(Box::new(change(session, mode, command).await?)),
            (None, RunMode::DryRun) => {
                Answer::Rows(Dataset::holding(explain_query(&session.resolver()?, command).await?))
            }
            (None, RunMode::Apply) => Answer::Rows(match command {
                Command::Query(query) => session.resolver()?.analyzer().dataset(query).await?,
                _ => Dataset::holding(answer(session, command).await?),
            }),
        })
    })
}

/// A statement that changes no table.
async fn answer(session: &SessionCore, command: &Command) -> Result<Frame> {
    let resolver = &session.resolver()?;
    match command {
        Command::Show(show) => show::run(resolver, show).await,
        Command::ShowCreateTable(table) => show_create::run(resolver, table).await,
        Command::Variable(command) => {
            Box::pin(variables::run(session, resolver, command)).await.and_then(|()| results::nothing())
        }
        Command::Setting(setting) => settings::run(session, setting),
        Command::Catalog(command) => session::run(session, resolver, command).await.and_then(|()| results::nothing()),
        Command::Maintenance(command) if let Maintenance::History(history) = &**command => {
            maintenance::history(resolver, history).await
        }
        _ => Err(Error::internal("a statement that changes a table was run as a query")),
    }
}

async fn explain_query(resolver: &Resolver, command: &Command) -> Result<Frame> {
    let Command::Query(query) = command else {
        return Err(Error::unsupported("EXPLAIN takes a query, or a statement that changes a table"));
    };
    let plan = resolver.executor.explain(&resolver.analyzer().query(query).await?.plan).await?;
    results::of_text(["plan"], &[[Some(plan)]])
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
            return Some((create.name.to_string(), "CREATE DATABASE"));
        }
        Command::Catalog(CatalogCommand::DropDatabase { name, .. }) => {
            return Some((name.to_string(), "DROP DATABASE"));
        }
        Command::Catalog(CatalogCommand::CreateView(create)) => return Some((create.name.to_string(), "CREATE VIEW")),
        Command::Catalog(CatalogCommand::AlterView(name, _)) => return Some((name.to_string(), "ALTER VIEW")),
        Command::Catalog(CatalogCommand::DropView { name, .. }) => return Some((name.to_string(), "DROP VIEW")),
        Command::Catalog(CatalogCommand::CreateFunction(create)) => {
            return Some((create.name.to_string(), "CREATE FUNCTION"));
        }
        Command::Catalog(CatalogCommand::DropFunction { name, .. }) => {
            return Some((name.to_string(), "DROP FUNCTION"));
        }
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

pub(crate) fn change<'a>(
    session: &'a Arc<SessionCore>,
    mode: RunMode,
    command: &'a Command,
) -> BoxFuture<'a, Result<Outcome>> {
    Box::pin(async move {
        let (table, operation) = subject(command).ok_or_else(|| Error::internal("a query was run as a change"))?;
        let mode = session.run_mode(mode);
        let attempt = || {
            session.change(mode, (&table, operation), |resolver| async move {
                if let (Command::Catalog(CatalogCommand::DropTable { table, .. }), RunMode::Apply) = (command, mode) {
                    catalog::finish_earlier_drop(&resolver, table).await?;
                }
                plan(session, &resolver, command).await
            })
        };
        match command {
            Command::CopyInto(_) => load::until_all_are_loaded(attempt).await,
            _ => attempt().await,
        }
    })
}

/// Boxed, so that no caller's future holds the state of every command. Only the two that reach beyond their table, to
/// a temporary view or to a quarantine, get the session.
fn plan<'a>(
    session: &'a Arc<SessionCore>,
    resolver: &'a Resolver,
    command: &'a Command,
) -> BoxFuture<'a, Result<Change>> {
    match command {
        Command::CreateTable(statement) => create::plan(resolver, statement).boxed(),
        Command::CreateTableLike(statement) => create::plan_like(resolver, statement).boxed(),
        Command::Clone(statement) => maintenance::plan_clone(resolver, statement).boxed(),
        Command::Insert(statement) => insert::plan(resolver, statement).boxed(),
        Command::Alter(statement) => alter::plan(resolver, statement).boxed(),
        Command::Convert(statement) => convert::plan(resolver, statement).boxed(),
        Command::CopyInto(statement) => load::plan_copy_into(session, resolver, statement).boxed(),
        Command::Catalog(CatalogCommand::TruncateTable(table)) => rows::plan_truncate(resolver, table).boxed(),
        Command::Catalog(statement) => catalog::plan(session, resolver, statement).boxed(),
        Command::Rows(statement) => rows::plan(resolver, statement).boxed(),
        Command::Maintenance(statement) => maintenance::plan(resolver, statement).boxed(),
        _ => async { Err(Error::internal("a query was run as a change")) }.boxed(),
    }
}
