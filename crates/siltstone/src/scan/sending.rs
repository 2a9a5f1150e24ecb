//! Scans in the plans that go to a cluster.

use std::sync::Arc;

use datafusion::common::Statistics;
use datafusion::common::stats::Precision;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfig, FileScanConfigBuilder};
use datafusion::datasource::source::DataSourceExec;
use datafusion::physical_plan::ExecutionPlan;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use siltstone_log::{Location, Stores};
use siltstone_rules::{Error, Result};
use siltstone_spark::engine_error;

use super::source::{Portion, Reader, Share, Source, scan_exec};

type PhysicalPlan = Arc<dyn ExecutionPlan>;

/// All that a scan does. Its counts are estimates, since a task gets only some of the groups.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "R: Serialize, R::Portion: Serialize"))]
#[serde(bound(deserialize = "R: DeserializeOwned, R::Portion: DeserializeOwned"))]
pub struct ScanDescription<R: Reader> {
    reader: Arc<R>,
    groups: Vec<Vec<Share<R::Portion>>>,
    limit: Option<usize>,
    rows: Option<usize>,
    bytes: Option<usize>,
    /// For the keys that a catalog vends.
    pub ticket: Option<String>,
}

impl<R: Reader> ScanDescription<R> {
    /// Nothing if the node is no scan by this kind of reader.
    pub fn of(plan: &PhysicalPlan) -> Result<Option<Self>> {
        let found = plan.downcast_ref::<DataSourceExec>().and_then(|exec| exec.downcast_to_file_source::<Source<R>>());
        let Some((config, source)) = found else { return Ok(None) };
        let share = |file: &PartitionedFile| {
            let share = Share::<R::Portion>::of(file)?;
            share.portion.location().into_iter().try_for_each(ensure_shared).map(|()| share)
        };
        let groups = config.file_groups.iter().map(|group| group.iter().map(share).collect()).collect::<Result<_>>()?;
        let statistics = config.statistics();
        let (rows, bytes) = (statistics.num_rows.get_value().copied(), statistics.total_byte_size.get_value().copied());
        let (reader, ticket) = (source.reader.clone(), source.stores.vended_ticket());
        Ok(Some(Self { reader, groups, limit: config.limit, rows, bytes, ticket }))
    }

    pub fn into_plan(self, stores: &Stores) -> Result<PhysicalPlan> {
        let about = |count: Option<usize>| count.map_or(Precision::Absent, Precision::Inexact);
        let unknown = Statistics::new_unknown(&*self.reader.schema()?);
        let statistics = Statistics { num_rows: about(self.rows), total_byte_size: about(self.bytes), ..unknown };
        let scan = scan_exec(self.reader, self.groups, statistics, stores)?;
        scan.with_fetch(self.limit).ok_or_else(|| Error::internal("a scan has lost its limit"))
    }
}

/// Refuses a place that only a store which was registered in this process can reach.
pub fn ensure_shared(location: &Location) -> Result<()> {
    match location.has_built_in_store() {
        true => Ok(()),
        false => Err(Error::unsupported(format!("only this process has a store for {}", location.origin()))),
    }
}

fn files_of(plan: &PhysicalPlan) -> Option<&FileScanConfig> {
    plan.downcast_ref::<DataSourceExec>()?.data_source().downcast_ref()
}

/// The size of the files that the plan reads.
pub fn scanned_bytes(plan: &PhysicalPlan) -> u64 {
    let files = files_of(plan).into_iter().flat_map(|scan| &scan.file_groups).flat_map(FileGroup::iter);
    files.map(PartitionedFile::effective_size).chain(plan.children().into_iter().map(scanned_bytes)).sum()
}

/// The same plan, with each scan reading its files one after another.
pub fn in_one_task(plan: PhysicalPlan) -> Result<PhysicalPlan> {
    let join_groups = |node: PhysicalPlan| {
        let Some(scan) = files_of(&node).filter(|scan| scan.file_groups.len() > 1) else {
            return Ok(Transformed::no(node));
        };
        let all = FileGroup::new(scan.file_groups.iter().flat_map(FileGroup::iter).cloned().collect());
        let scan = FileScanConfigBuilder::from(scan.clone()).with_file_groups(vec![all]).build();
        Ok(Transformed::yes(DataSourceExec::from_data_source(scan) as PhysicalPlan))
    };
    Ok(plan.transform_up(join_groups).map_err(engine_error)?.data)
}
