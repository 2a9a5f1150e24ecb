//! Our nodes, functions and errors as bytes, for `siltstone-cluster`. The form is never stored, and both ends must be
//! the same release.

use std::borrow::Cow;
use std::sync::Arc;

pub use super::work_node::stop_when_dropped;
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use datafusion::physical_plan::ExecutionPlan;
use serde::{Deserialize, Serialize};
use siltstone_rules::{Class, Error, Result};
use siltstone_spark::portable::{Fold, Recipe, is_kernel};
pub use siltstone_spark::portable::{aggregate_function, window_function};
pub use siltstone_spark::{engine_error, external};

use super::spooled::SpoolReader;
use super::work::Assignment;
use super::work_node::WorkExec;
use crate::catalog::Access;
pub use crate::catalog::Logins;
use crate::scan::{Reading, ScanDescription};
use crate::write::Curve;

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// What our bytes start with, before the release and a line break.
const MARK: &[u8] = b"siltstone ";
const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
enum SentNode {
    Table(ScanDescription<Reading>),
    Spooled(ScanDescription<SpoolReader>),
    Work { assignment: Arc<Assignment>, ticket: Option<String> },
}

#[derive(Serialize, Deserialize)]
enum SentFunction<'a> {
    Kernel(Recipe),
    Curve(Cow<'a, Curve>),
}

fn seal(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = [MARK, RELEASE.as_bytes(), b"\n"].concat();
    serde_json::to_writer(&mut bytes, value).map_err(|error| Error::unsupported(error.to_string()))?;
    Ok(bytes)
}

fn unseal<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    let mut parts = bytes.strip_prefix(MARK).unwrap_or_default().splitn(2, |byte| *byte == b'\n');
    let (release, json) = (String::from_utf8_lossy(parts.next().unwrap_or_default()), parts.next().unwrap_or_default());
    if release != RELEASE {
        let message = format!("the plan comes from Siltstone {release}, and this process is Siltstone {RELEASE}");
        return Err(Error::new(Class::SILTSTONE_CLUSTER_VERSION, message)
            .with_help("run one release on the client, the scheduler and every executor"));
    }
    serde_json::from_slice(json).map_err(|error| Error::unsupported(error.to_string()))
}

/// Whether the bytes are ours, and not Ballista's.
pub fn is_ours(bytes: &[u8]) -> bool {
    bytes.starts_with(MARK)
}

/// A node without its children, if it is one of ours.
pub fn encode_node(plan: &PhysicalPlan) -> Result<Option<Vec<u8>>> {
    let node = if let Some(exec) = plan.downcast_ref::<WorkExec>() {
        exec.assignment.work.folder().into_iter().try_for_each(crate::scan::ensure_shared)?;
        SentNode::Work { assignment: exec.assignment.clone(), ticket: exec.stores.vended_ticket() }
    } else if let Some(scan) = ScanDescription::of(plan)? {
        SentNode::Table(scan)
    } else if let Some(scan) = ScanDescription::of(plan)? {
        SentNode::Spooled(scan)
    } else if plan.is::<datafusion::physical_plan::streaming::StreamingTableExec>() {
        return Err(Error::unsupported("it reads more of this process's rows than a query can send"));
    } else if siltstone_spark::portable::numbers_rows(plan) {
        return Err(Error::unsupported("the rows for a seeded or counting function are numbered by one process alone"));
    } else {
        return Ok(None);
    };
    seal(&node).map(Some)
}

/// No store is asked for before the node runs, so the scheduler needs no credentials.
pub fn decode_node(bytes: &[u8], children: &[PhysicalPlan], logins: &Logins) -> Result<PhysicalPlan> {
    match unseal(bytes)? {
        SentNode::Table(scan) => {
            let stores = logins.stores(scan.ticket.clone(), Access::Read)?;
            scan.into_plan(&stores)
        }
        // Such rows lie in the folder that the statement writes.
        SentNode::Spooled(scan) => {
            let stores = logins.stores(scan.ticket.clone(), Access::Write)?;
            scan.into_plan(&stores)
        }
        SentNode::Work { assignment, ticket } => {
            WorkExec::of_children(assignment, children.to_vec(), &logins.stores(ticket, Access::Write)?)
        }
    }
}

/// Nothing for a function of DataFusion's, which is known by its name.
pub fn encode_function(function: &ScalarUDF) -> Result<Option<Vec<u8>>> {
    match function.inner().downcast_ref::<Curve>() {
        Some(curve) => seal(&SentFunction::Curve(Cow::Borrowed(curve))).map(Some),
        None if is_kernel(function) => seal(&SentFunction::Kernel(Recipe::of(function)?)).map(Some),
        None => Ok(None),
    }
}

/// The inverse of [`encode_function`].
pub fn decode_function(bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
    match unseal(bytes)? {
        SentFunction::Kernel(recipe) => recipe.make(),
        SentFunction::Curve(curve) => Ok(Arc::new(curve.into_owned().into())),
    }
}

/// Nothing for an aggregate of DataFusion's.
pub fn encode_aggregate(function: &AggregateUDF) -> Result<Option<Vec<u8>>> {
    Fold::of(function)?.as_ref().map(seal).transpose()
}

/// The inverse of [`encode_aggregate`].
pub fn decode_aggregate(bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
    Ok(unseal::<Fold>(bytes)?.function())
}

const ERROR_MARK: &str = "siltstone-error:";

/// An error as one word, which survives being quoted inside other errors' text.
pub fn encode_error(error: &Error) -> String {
    let json = serde_json::to_string(error).unwrap_or_default();
    format!("{ERROR_MARK}{}", percent_encoding::utf8_percent_encode(&json, percent_encoding::NON_ALPHANUMERIC))
}

/// The error that [`encode_error`] made, from anywhere in the text.
pub fn decode_error(text: &str) -> Option<Error> {
    let word = text.split_once(ERROR_MARK)?.1.split(|c: char| !c.is_ascii_alphanumeric() && c != '%').next()?;
    serde_json::from_str(&percent_encoding::percent_decode_str(word).decode_utf8().ok()?).ok()
}
