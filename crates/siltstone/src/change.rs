//! A command that has been planned: all is decided, and nothing is done yet.

use futures::FutureExt;
use futures::future::BoxFuture;
use siltstone_rules::Result;
use siltstone_rules::diff::DefinitionChange;

use crate::commit::CommitContext;
use crate::executor::Executor;
use crate::outcome::Outcome;
use crate::plan::{Plan, Removes};

type Apply = Box<dyn FnOnce(Executor, CommitContext) -> BoxFuture<'static, Result<Outcome>> + Send>;

/// What planning a command gives. Its work borrows nothing, so it cannot go back to the resolver.
#[must_use]
pub(crate) struct Change {
    plan: Plan,
    /// Worked out only for a dry run, since it may take the table's whole list of files.
    removes: Option<BoxFuture<'static, Result<Removes>>>,
    /// The metrics that planning alone gives.
    metrics: Vec<(&'static str, u64)>,
    work: Apply,
}

impl Change {
    pub fn new<F>(plan: Plan, work: impl FnOnce(Executor, CommitContext) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Outcome>> + Send + 'static,
    {
        let work: Apply = Box::new(move |executor, commits| work(executor, commits).boxed());
        Self { plan, removes: None, metrics: Vec::new(), work }
    }

    /// A change that reads no rows and makes no version of a table.
    pub fn without_version<F>(plan: Plan, work: impl FnOnce(CommitContext) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<()>> + Send + 'static,
    {
        let outcome = Outcome::new(&plan.table, &plan.operation);
        Self::new(plan, move |_, commits| work(commits).map(|done| done.map(|()| outcome)))
    }

    /// A command that has nothing to do, for this reason.
    pub fn nothing(table: &str, operation: &str, reason: &str) -> Self {
        Self::without_version(Plan::new(table, operation).without_commit(reason), |_| async { Ok(()) })
    }

    pub fn removing(self, removes: impl Future<Output = Result<Removes>> + Send + 'static) -> Self {
        Self { removes: Some(removes.boxed()), ..self }
    }

    pub fn with_metrics(mut self, metrics: impl IntoIterator<Item = (&'static str, u64)>) -> Self {
        self.metrics.extend(metrics);
        self
    }

    /// Something that the user must learn: from the plan, or as a warning once it is done.
    pub fn with_warning(self, warning: Option<String>) -> Self {
        let Some(warning) = warning else { return self };
        let Self { plan, removes, metrics, work } = self;
        let warned = Self::new(plan.with_effect(&warning), move |executor, commits| async move {
            let warnings = commits.env.warnings.clone();
            work(executor, commits).await.inspect(|_| warnings.warn(warning))
        });
        Self { removes, metrics, ..warned }
    }

    /// Passes the result of the work through `last`.
    pub fn then<F>(self, last: impl FnOnce(Result<Outcome>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Outcome>> + Send + 'static,
    {
        let work = self.work;
        Self { work: Box::new(move |executor, commits| work(executor, commits).then(last).boxed()), ..self }
    }

    /// The dry run.
    pub async fn describe(self) -> Result<Outcome> {
        let plan = match self.removes {
            Some(removes) => self.plan.removing(removes.await?),
            None => self.plan,
        };
        Ok(Outcome::from(plan).with_metrics(self.metrics))
    }

    pub async fn apply(self, executor: &Executor, commits: &CommitContext) -> Result<Outcome> {
        let lock_out = self.plan.changes.iter().find_map(DefinitionChange::lock_out);
        Ok((self.work)(executor.clone(), commits.clone()).await?.with_metrics(self.metrics).with_lock_out(lock_out))
    }
}
