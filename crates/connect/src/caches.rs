//! `DataFrame.cache`

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use siltstone::Kept;
use siltstone_rules::Result;
use siltstone_spark::{Frame, Passage};

use crate::errors::locked;
use crate::proto::StorageLevel;

/// The place for one DataFrame's rows. A view of the DataFrame has it too, so that a later `cache` counts for the view.
#[derive(Default)]
pub(crate) struct Cache {
    /// Nothing while the DataFrame is not cached.
    level: Mutex<Option<StorageLevel>>,
    rows: Kept,
}

impl Passage for Cache {
    fn rows(&self, input: Frame) -> Result<Frame> {
        self.rows.rows(input)
    }

    fn keeps_columns(&self) -> bool {
        true
    }

    fn is_idle(&self) -> bool {
        locked(&self.level).is_none()
    }
}

/// By the client's id of each DataFrame.
#[derive(Default)]
pub(crate) struct Caches {
    all: HashMap<i64, Weak<Cache>>,
    in_use: HashMap<i64, Arc<Cache>>,
}

impl Caches {
    pub fn find(&self, id: i64) -> Option<Arc<Cache>> {
        self.all.get(&id)?.upgrade()
    }

    /// It lasts as long as something holds it.
    pub fn place_for(&mut self, id: i64) -> Arc<Cache> {
        let cache = self.find(id).unwrap_or_default();
        self.all.retain(|_, other| other.strong_count() > 0);
        self.all.insert(id, Arc::downgrade(&cache));
        cache
    }

    pub fn persist(&mut self, id: i64, level: StorageLevel) {
        let cache = self.place_for(id);
        locked(&cache.level).get_or_insert(level);
        self.in_use.insert(id, cache);
    }

    pub fn level(&self, id: i64) -> Option<StorageLevel> {
        *locked(&self.in_use.get(&id)?.level)
    }

    pub fn unpersist(&mut self, is_meant: impl Fn(i64) -> bool) {
        for (_, cache) in self.in_use.extract_if(|id, _| is_meant(*id)) {
            locked(&cache.level).take();
            cache.rows.clear();
        }
    }
}
